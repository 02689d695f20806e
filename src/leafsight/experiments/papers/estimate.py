"""How long runs will take, from a few real steps of each network."""

import time
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image

from leafsight.datasets.examples import Example, in_split
from leafsight.training.budget import INFERENCE_COST
from leafsight.training.hardware import keep_freed_memory, start_accelerator
from leafsight.training.inputs.augmentation import AUGMENTATIONS
from leafsight.training.learner import Learner
from leafsight.training.run_folder import RunFolder
from leafsight.training.settings import RunSettings
from leafsight.training.starting_weights import starting_network

_SECONDS_TIMED = 0.5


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
