"""An epoch's augmented batches. They follow from the seed and the epoch alone."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from leafsight.datasets.examples import Example
from leafsight.photos.decoding import Pixels
from leafsight.training.inputs.augmentation import Augmentation
from leafsight.training.inputs.backgrounds import Scenery
from leafsight.training.inputs.corpus import Corpus
from leafsight.training.recipes import Recipe


def steps_per_epoch(photos: int, batch_size: int, processes: int) -> int:
    """Few photos get smaller batches, down to 8, so that an epoch still has several steps."""
    return max(round(photos / (batch_size * processes)), min(photos // (8 * processes), 4), 1)


def balanced(examples: list[Example], recipe: Recipe, rng: np.random.Generator) -> list[Example]:
    """As many photos, with those of rare classes repeated in place of some of the common.

    Where the recipe weighs sources, classes are balanced within each source.
    """
    if not recipe.balance and not recipe.source_weights:
        return examples
    sources = np.array([example.source if recipe.source_weights else "" for example in examples])
    cells = [(source, example.label) for source, example in zip(sources, examples, strict=True)]
    counts = Counter(cells)
    weights = np.array([counts[cell] for cell in cells]) ** -float(recipe.balance)
    for source in set(sources):
        weights[sources == source] *= (
            recipe.source_weights.get(source, 1) / weights[sources == source].mean()
        )
    order = rng.permutation(len(examples))
    weights = weights[order]
    # Evenly spaced draws repeat a photo no more often than its weight asks for.
    marks = (np.arange(len(order)) + rng.random()) * weights.sum() / len(order)
    return [examples[index] for index in order[np.searchsorted(weights.cumsum()[:-1], marks)]]


def shuffled_batches(
    examples: Sequence[Example], steps: int, rng: np.random.Generator, rank: int, processes: int
) -> list[list[Example]]:
    """This process's share of each step. Every photo comes once, in batches of like size."""
    order = rng.permutation(len(examples))
    return [[examples[i] for i in step[rank::processes]] for step in np.array_split(order, steps)]


def augmented_batch(
    corpus: Corpus,
    examples: Sequence[Example],
    augmentation: Augmentation,
    scenery: Scenery,
    size: int,
    rng: np.random.Generator,
    pool: ThreadPoolExecutor,
) -> tuple[Tensor, Tensor]:
    def augment(pixels: Pixels, example: Example, own_rng: np.random.Generator) -> Pixels:
        photo = Image.fromarray(pixels)
        if augmentation.outdoors and own_rng.random() < augmentation.outdoors:
            photo = scenery.move(photo, example, own_rng)
        return np.asarray(augmentation.for_source(example.source)(photo, size, own_rng))

    photos = list(pool.map(augment, corpus.pixels(examples), examples, rng.spawn(len(examples))))
    return torch.from_numpy(np.stack(photos)), torch.from_numpy(corpus.targets(examples))
