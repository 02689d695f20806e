"""A whole run: from labelled photos to a scored model file."""

import contextlib
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from accelerate import Accelerator

from leafsight.datasets.sources import credits_for
from leafsight.errors import DataError, LeafsightError, TrainingError
from leafsight.networks.baselines import NO_WEIGHTS
from leafsight.support.progress import say
from leafsight.support.text import counted, listed
from leafsight.taxonomy.labels import is_other, match_labels
from leafsight.training.budget import Clock
from leafsight.training.finishing import finish_run
from leafsight.training.guard import guarding_model
from leafsight.training.hardware import describe_hardware, keep_freed_memory, start_accelerator
from leafsight.training.inputs.corpus import (
    Corpus,
    TrainingData,
    restore_corpus,
    split_corpus,
    without_seen,
)
from leafsight.training.loop import Trainer, run_epochs
from leafsight.training.objective import Distillation
from leafsight.training.probe import fit_probe
from leafsight.training.run_folder import (
    RUN_FORMAT,
    Checkpoint,
    Provenance,
    RunFolder,
    RunSettings,
)
from leafsight.training.settings import (
    Options,
    check_same_options,
    resolve_settings,
    with_scorable_start,
)
from leafsight.training.starting_weights import (
    EarlierRun,
    StoredModel,
    TrainedModel,
    parse_teacher,
    parse_weights,
    starting_network,
)


def train(
    data: Path | TrainingData,
    out: Path,
    options: Options,
    *,
    resume: bool = False,
    finish: bool = True,
    export: bool = True,
    device: str | None = None,
    cache_folder: Path | None = None,
    split_of: RunFolder | None = None,
    started: float | None = None,
) -> RunFolder:
    """Train into `out`.

    Without `finish` it stops at the last checkpoint, and without `export` at the scores.
    `split_of` is a run on the same data whose split this one shares. `started` is the
    `time.monotonic()` that --minutes counts from.
    """
    started = started or time.monotonic()
    run, accelerator = RunFolder(out), start_accelerator(device)
    path = data if isinstance(data, Path) else data.path
    if stored := run.stored_settings(resume):
        check_same_options(stored, options)
        if run.model_file.exists():
            say(f"{out} has already finished.")
            return run
        settings, start = stored, _start_again(stored, begun=run.checkpoint_file.exists())
    else:
        settings, start = resolve_settings(str(path), options)
    if isinstance(data, Path):
        saved = bool(stored) and path.resolve() == run.split_file.resolve()
        unknown = Path(settings.unknown) if settings.unknown and not saved else None
        data = TrainingData(path, unknown, saved)
    if not (stored or options.weights):
        settings, start = with_scorable_start(settings, start, data)
    accelerator.wait_for_everyone()
    with run.in_use() if accelerator.is_main_process else contextlib.nullcontext():
        cache, earlier_split = cache_folder or run.cache_folder, run if stored else split_of
        with accelerator.main_process_first():
            if earlier_split:
                corpus = stored_corpus(earlier_split, data, cache)
            else:
                corpus = split_corpus(data, settings.recipe, settings.seed, cache)
            if checkpoint := run.read_checkpoint():
                checkpoint.provenance = checkpoint.provenance or EarlierRun(out).provenance(data)
            else:
                settings, corpus, checkpoint = _begin(settings, start, data, corpus)
                run.teacher_file.unlink(missing_ok=True)
        weights = start if isinstance(start, StoredModel) else settings.guard or settings.weights
        guarding = guarding_model(weights, corpus)
        _fit(run, settings, start, corpus, checkpoint, accelerator, started, bool(guarding))
        if finish and accelerator.is_main_process:
            trained = None if isinstance(start, str) else start
            finish_run(
                run, settings, checkpoint, corpus, accelerator.device, export, trained, guarding
            )
    return run


def stored_corpus(run: RunFolder, data: TrainingData, cache_folder: Path) -> Corpus:
    """`data` as that run split it."""
    settings = run.read_settings()
    corpus = None
    if data.saved or settings.given_digest in ("", data.digest()):
        corpus = restore_corpus(data, run.read_split(), settings.recipe.framing, cache_folder)
    if not corpus or corpus.digest() != settings.data_digest:
        raise DataError(
            f"The photos or labels in {data.path} are not those that this run was started on. "
            f"Restore them, give {run.split_file} as the data, or start a run in another "
            "folder."
        )
    if not settings.given_digest and (more := len(data.examples) - len(corpus.examples)):
        say(f"Left out {counted(more, 'photo')} that the run's split does not hold.")
    return corpus


def _start_again(settings: RunSettings, begun: bool) -> TrainedModel | str:
    """Once a run has a checkpoint, what it began from may change or go."""
    if not begun:
        return parse_weights(settings.weights)
    with contextlib.suppress(LeafsightError):
        if isinstance(start := parse_weights(settings.weights), StoredModel):
            return start
    return NO_WEIGHTS


def _begin(
    settings: RunSettings, start: TrainedModel | str, data: TrainingData, corpus: Corpus
) -> tuple[RunSettings, Corpus, Checkpoint]:
    """A run inherits the photos and the credits of its starting weights and of its teacher."""
    inherited = Provenance()
    for earlier in (start, settings.teacher and parse_teacher(settings.teacher)):
        if earlier and not isinstance(earlier, str):
            inherited |= earlier.provenance(data)
    corpus = without_seen(corpus, inherited.seen)
    own = Provenance(corpus.seen(), credits_for(example.source for example in corpus.examples))
    settings = replace(
        settings,
        format_version=RUN_FORMAT,
        labels=corpus.labels,
        data_digest=corpus.digest(),
        given_digest=data.digest(),
    )
    return settings, corpus, Checkpoint(corpus.labels, provenance=own | inherited)


def _fit(
    run: RunFolder,
    settings: RunSettings,
    start: TrainedModel | str,
    corpus: Corpus,
    checkpoint: Checkpoint,
    accelerator: Accelerator,
    started: float,
    guarded: bool,
) -> None:
    if len(corpus.part("train")) < 2 * accelerator.num_processes:
        raise TrainingError("Every process needs at least two training photos.")
    with accelerator.main_process_first():
        network = starting_network(settings, NO_WEIGHTS if checkpoint.history else start)
        distillation = (
            None if checkpoint.finished else _distillation(run, settings, corpus, accelerator)
        )
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        run.write_split(corpus.examples)
        if not checkpoint.history:
            run.write_settings(settings)
    counts = ", ".join(f"{len(corpus.part(s)):,} {s}" for s in ("train", "val", "test"))
    say(
        f"{settings.network}, weights {settings.weights}, recipe {settings.recipe.name}, on "
        f"{describe_hardware(accelerator)}: {len(corpus.labels)} classes; photos: {counts}."
    )
    sizes = Counter(example.label for example in corpus.examples)
    say(f"Classes: {', '.join(f'{label} ({sizes[label]:,})' for label in corpus.labels)}.")
    if not isinstance(start, str):
        _say_dropped(start, corpus.labels)
    if checkpoint.history:
        say(f"Going on after epoch {len(checkpoint.history)}.")
    keep_freed_memory()
    if checkpoint.finished:
        if accelerator.is_main_process:  # A kill may have come just after the last checkpoint.
            run.write_history(checkpoint.history)
        return
    clock = Clock(started, checkpoint.history[-1].seconds if checkpoint.history else 0.0)
    if settings.recipe.last_layer_only:
        epochs = fit_probe(network, corpus, checkpoint, accelerator, clock)
    else:
        trainer = Trainer(network, corpus.labels, settings.recipe, accelerator, distillation)
        epochs = run_epochs(trainer, corpus, settings, checkpoint, clock, guarded)
    for latest in epochs:
        if accelerator.is_main_process:
            run.write_checkpoint(latest)
            run.write_history(latest.history)
    accelerator.free_memory()


def _say_dropped(start: TrainedModel, labels: list[str]) -> None:
    kept = match_labels(labels, start.labels).values()
    if dropped := [label for label in start.labels if label not in kept and not is_other(label)]:
        say(
            f"The new model will not know {counted(len(dropped), 'label')} of its base model: "
            f"{listed(dropped, 6)}. `leafsight teach` would keep them."
        )


def _distillation(
    run: RunFolder, settings: RunSettings, corpus: Corpus, accelerator: Accelerator
) -> Distillation | None:
    """The teacher is asked once, so a run can go on after it has changed or gone."""
    if not settings.teacher:
        return None
    if not run.teacher_file.exists():
        teacher = parse_teacher(settings.teacher)
        Distillation.ask(teacher, corpus, accelerator.device).write(run.teacher_file)
    return Distillation.read(run.teacher_file)
