"""A whole run: from labelled photos to a scored model file."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from accelerate import Accelerator

from leafsight.datasets.csv_list import write_csv_list
from leafsight.datasets.examples import Example
from leafsight.datasets.reading import read_examples
from leafsight.errors import DataError, TrainingError
from leafsight.support.progress import say
from leafsight.training import bundled_weights
from leafsight.training.budget import Clock
from leafsight.training.finishing import finish_run
from leafsight.training.hardware import describe_hardware, keep_freed_memory, start_accelerator
from leafsight.training.inputs.corpus import Corpus, prepare_corpus
from leafsight.training.loop import Learner, run_epochs
from leafsight.training.objective import Teacher
from leafsight.training.probe import fit_probe
from leafsight.training.run_folder import Checkpoint, RunFolder, write_curves
from leafsight.training.settings import (
    RUN_FORMAT,
    Options,
    RunSettings,
    check_same_options,
    earlier_run,
    resolve_settings,
    with_scorable_start,
)
from leafsight.training.starting_weights import starting_network


def train(
    data: Path,
    out: Path,
    options: Options,
    *,
    resume: bool = False,
    export: bool = True,
    cache_folder: Path | None = None,
    started: float | None = None,
    run_format: int = RUN_FORMAT,
) -> RunFolder:
    """Train into `out`. `started` is the `time.monotonic()` that --minutes counts from."""
    started = started or time.monotonic()
    run, accelerator = RunFolder(out), start_accelerator()
    if stored := run.stored_settings(resume):
        check_same_options(stored, options)
    elif not options.network and (earlier := earlier_run(options.weights)):
        options = replace(options, network=RunFolder(earlier).read_settings().network)
    settings = stored or resolve_settings(data, options, run_format)
    examples = read_examples(data)
    if not (stored or options.weights):
        settings = with_scorable_start(settings, examples)
    accelerator.wait_for_everyone()
    with run.in_use() if accelerator.is_main_process else contextlib.nullcontext():
        with accelerator.main_process_first():
            corpus = corpus_for(data, examples, settings, cache_folder or run.cache_folder)
        if stored and stored.data_digest != corpus.digest():
            raise DataError(
                f"The photos or labels in {data} are not those that this run was started on "
                f"(see {run.split_file}). Restore them, or start a run in another folder."
            )
        if stored and run.model_file.exists():
            say(f"{out} has already finished.")
            return run
        known = {"labels": corpus.labels, "data_digest": corpus.digest()}
        settings = settings.model_copy(update=known)
        checkpoint = _fit(run, settings, corpus, accelerator, started)
        if accelerator.is_main_process:
            finish_run(run, settings, checkpoint, corpus, export)
    return run


def corpus_for(
    data: Path, examples: list[Example], settings: RunSettings, cache_folder: Path
) -> Corpus:
    unknown = Path(settings.unknown) if settings.unknown else None
    # What a teacher or a starting point trained on reaches this model, so cannot score it.
    teacher = Path(settings.teacher) if settings.teacher else None
    sources = filter(None, (teacher, earlier_run(settings.weights)))
    learned = frozenset().union(*(RunFolder(run).learned_photos() for run in sources))
    if settings.weights == bundled_weights.BUNDLED_WEIGHTS:
        learned |= bundled_weights.learned_photos()
    near_copies = settings.format_version > 1  # A stored run keeps the split that it began with.
    return prepare_corpus(
        data, examples, settings.recipe, settings.seed, cache_folder, unknown, learned, near_copies
    )


def _fit(
    run: RunFolder, settings: RunSettings, corpus: Corpus, accelerator: Accelerator, started: float
) -> Checkpoint:
    checkpoint = run.read_checkpoint() or Checkpoint(corpus.labels)
    if len(corpus.part("train")) < 2 * accelerator.num_processes:
        raise TrainingError("Every process needs at least two training photos.")
    with accelerator.main_process_first():
        network = starting_network(settings, resumed=bool(checkpoint.history))
        teacher = None
        if settings.teacher and not checkpoint.finished:
            source = RunFolder(Path(settings.teacher))
            teacher = Teacher(source, corpus, run.cache_folder, accelerator.device)
    if accelerator.is_main_process:
        run.write_settings(settings)
        write_csv_list(run.split_file, corpus.examples)
    counts = ", ".join(f"{len(corpus.part(s)):,} {s}" for s in ("train", "val", "test"))
    say(
        f"{settings.network}, weights {settings.weights}, recipe {settings.recipe.name}, on "
        f"{describe_hardware(accelerator)}: {len(corpus.labels)} classes; photos: {counts}."
    )
    if checkpoint.history:
        say(f"Going on after epoch {len(checkpoint.history)}.")
    keep_freed_memory()
    clock = Clock(started, checkpoint.history[-1].seconds if checkpoint.history else 0.0)
    was_finished = checkpoint.finished
    if settings.recipe.last_layer_only:
        epochs = fit_probe(network, corpus, checkpoint, accelerator, clock)
    else:
        learner = Learner.prepare(network, settings.recipe, accelerator)
        epochs = run_epochs(learner, corpus, settings, checkpoint, clock, teacher)
    for latest in epochs:
        if accelerator.is_main_process:
            run.write_checkpoint(latest)
            _write_history(run, latest)
    if accelerator.is_main_process and was_finished:  # A kill may have come between those two.
        _write_history(run, checkpoint)
    accelerator.free_memory()
    return checkpoint


def _write_history(run: RunFolder, checkpoint: Checkpoint) -> None:
    run.write_metrics(checkpoint.history)
    with ThreadPoolExecutor(1) as aside:  # A Ctrl-C that lands inside Matplotlib can be lost.
        aside.submit(write_curves, run.curves_file, checkpoint.history).result()
