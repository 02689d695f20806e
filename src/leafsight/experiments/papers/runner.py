"""Training a table's rows, all at one budget."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from leafsight.datasets.examples import Example, in_split
from leafsight.datasets.reading import read_examples
from leafsight.errors import DataError, UsageError
from leafsight.experiments.papers.tables import Table, table_named
from leafsight.support.progress import say
from leafsight.support.text import counted, duration
from leafsight.training import pipeline
from leafsight.training.budget import INFERENCE_COST
from leafsight.training.hardware import keep_freed_memory, start_accelerator
from leafsight.training.inputs.augmentation import AUGMENTATIONS
from leafsight.training.loop import Learner
from leafsight.training.run_folder import RunFolder
from leafsight.training.settings import RUN_FORMAT, Options, RunSettings, resolve_settings
from leafsight.training.starting_weights import starting_network

_SECONDS_TIMED = 0.5


@dataclass(frozen=True)
class Experiment:
    name: str
    data: Path
    out: Path
    budget: Options
    seeds: tuple[int, ...] = (0,)
    weights: tuple[str, ...] = ()  # "none" or "imagenet" for all rows, or "NETWORK=FILE".

    @property
    def table(self) -> Table:
        return table_named(self.name)

    def run(self, network: str, seed: int) -> RunFolder:
        return RunFolder(self.out / "runs" / f"{network}-seed{seed}")

    def options(self, network: str, seed: int) -> Options:
        parts = (w.partition("=") for w in self.weights)
        given = {name if equals else "": file or name for name, equals, file in parts}
        if strangers := given.keys() - {"", *self.table.rows}:
            raise UsageError(f"--weights names {min(strangers)!r}, which is no row of this table.")
        weights = given.get(network, given.get(""))
        return replace(self.budget, network=network, seed=seed, weights=weights)

    def settings(self, network: str, seed: int) -> RunSettings:
        return resolve_settings(self.data, self.options(network, seed))


def run_experiment(experiment: Experiment, rows: Sequence[str], plan_only: bool = False) -> bool:
    """Tell the expected time, then train what is missing of `rows`. False if it only planned."""
    if strangers := [row for row in rows if row not in experiment.table.rows]:
        known = ", ".join(experiment.table.rows)
        raise UsageError(f"{strangers[0]!r} is no row of this table. Its rows are: {known}.")
    _check_equal_budgets(experiment)
    pending = [
        (network, seed)
        for seed in experiment.seeds
        for network in rows
        if not experiment.run(network, seed).scores_file.exists()
    ]
    examples = read_examples(experiment.data)
    seconds = expected_seconds(
        examples, [(experiment.settings(*run), experiment.run(*run)) for run in pending]
    )
    say(f"{counted(len(pending), 'run')} to go: about {duration(seconds)} on this machine.")
    if plan_only:
        return False
    cache = experiment.out / ".decoded"
    _check_same_data(experiment, examples, cache)
    for number, run in enumerate(pending, 1):
        say(f"Run {number} of {len(pending)}: {run[0]}, seed {run[1]}.")
        folder, options = experiment.run(*run).path, experiment.options(*run)
        # A table's rows must share one split, which depends on the format.
        formats = (stored.format_version for stored in _stored(experiment, run[1]).values())
        pipeline.train(
            experiment.data,
            folder,
            options,
            resume=True,
            export=False,
            cache_folder=cache,
            run_format=min(formats, default=RUN_FORMAT),
        )
    runs = map(RunFolder, experiment.out.glob("runs/*/"))
    if all(run.scores_file.exists() for run in runs):  # Another call may still be training one.
        shutil.rmtree(cache, ignore_errors=True)
    return True


def _stored(experiment: Experiment, seed: int) -> dict[str, RunSettings]:
    runs = {network: experiment.run(network, seed) for network in experiment.table.rows}
    return {name: run.read_settings() for name, run in runs.items() if run.settings_file.exists()}


def _check_equal_budgets(experiment: Experiment) -> None:
    for seed in experiment.seeds:
        for network, stored in _stored(experiment, seed).items():
            asked = vars(experiment.settings(network, seed).as_options())
            for option, was in vars(stored.as_options()).items():
                if was != asked[option]:
                    raise UsageError(
                        f"{experiment.run(network, seed).path} has --{option} {was}, and this call "
                        f"has {asked[option]}. A table's rows need one budget: give the same "
                        "options, or another --out."
                    )


def _check_same_data(experiment: Experiment, examples: list[Example], cache: Path) -> None:
    for seed in experiment.seeds:
        if stored := list(_stored(experiment, seed).values()):
            digest = pipeline.corpus_for(experiment.data, examples, stored[0], cache).digest()
            if any(settings.data_digest != digest for settings in stored):
                raise DataError(
                    f"The runs in {experiment.out} were made on other photos than those in "
                    f"{experiment.data}. Choose another --out."
                )


def expected_seconds(
    examples: list[Example], runs: Sequence[tuple[RunSettings, RunFolder]]
) -> float:
    """This loads every network's weights, so missing ones stop a table before it starts."""
    seconds_per_photo: dict[str, float] = {}
    total = 0.0
    for settings, run in runs:
        recipe, checkpoint = settings.recipe, run.read_checkpoint()
        train = len(in_split(examples, "train")) or round(len(examples) * (1 - 2 * recipe.held_out))
        if settings.network not in seconds_per_photo:
            batch_size = max(min(recipe.batch_size, train), 2)
            seconds_per_photo[settings.network] = _seconds_per_photo(settings, batch_size)
        epochs = range(len(checkpoint.history) if checkpoint else 0, recipe.epochs)
        areas = [(recipe.size_at(e / recipe.epochs) / recipe.framing.size) ** 2 for e in epochs]
        checked = (len(examples) - train) * (len(epochs) / 2 + 2)
        photos = train * sum(areas) + checked * INFERENCE_COST
        total += photos * seconds_per_photo[settings.network]
    return total


def _seconds_per_photo(settings: RunSettings, batch_size: int) -> float:
    keep_freed_memory()
    recipe, accelerator, rng = settings.recipe, start_accelerator(), np.random.default_rng(0)
    network = starting_network(settings.model_copy(update={"labels": ["a", "b"]}))
    learner = Learner.prepare(network.train(), recipe, accelerator)
    size, augmentation = recipe.framing.size, AUGMENTATIONS[recipe.augmentation]
    photo = Image.fromarray(rng.integers(0, 256, (size, size, 3), np.uint8))

    def step() -> None:
        pixels = np.stack([np.asarray(augmentation(photo, size, rng)) for _ in range(batch_size)])
        learner.step(torch.from_numpy(pixels), torch.arange(batch_size) % 2, 0.0)

    step()  # The first one also sets up kernels and memory.
    started, steps = time.monotonic(), 0
    while time.monotonic() - started < _SECONDS_TIMED:
        step()
        steps += 1
    seconds = time.monotonic() - started
    accelerator.free_memory()
    return seconds / (steps * batch_size * int(accelerator.num_processes))
