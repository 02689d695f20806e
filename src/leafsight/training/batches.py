"""An epoch's augmented batches. They follow from the seed and the epoch alone."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from leafsight.datasets.examples import Example
from leafsight.photos import Pixels
from leafsight.training.augment import Augmentation
from leafsight.training.corpus import Corpus


def steps_per_epoch(photos: int, batch_size: int, processes: int) -> int:
    """Few photos get smaller batches, down to 8, so that an epoch still has several steps."""
    return max(round(photos / (batch_size * processes)), min(photos // (8 * processes), 4), 1)


def balanced(examples: list[Example], balance: float, rng: np.random.Generator) -> list[Example]:
    """As many photos, with those of rare classes repeated in place of some of the common."""
    if not balance:
        return examples
    counts = Counter(example.label for example in examples)
    order = rng.permutation(len(examples))
    weights = np.array([counts[examples[index].label] for index in order]) ** -float(balance)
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
    size: int,
    rng: np.random.Generator,
    pool: ThreadPoolExecutor,
) -> tuple[Tensor, Tensor]:
    def augment(pixels: Pixels, own_rng: np.random.Generator) -> Pixels:
        return np.asarray(augmentation(Image.fromarray(pixels), size, own_rng))

    photos = list(pool.map(augment, corpus.pixels(examples), rng.spawn(len(examples))))
    return torch.from_numpy(np.stack(photos)), torch.from_numpy(corpus.targets(examples))
