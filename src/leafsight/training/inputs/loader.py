"""Augmented batches, made by `DataLoader` workers while the network trains.

Each photo's augmentation follows from the seed, the epoch and its place in that epoch. So a run is
the same with any number of workers, and after a resume.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from accelerate import Accelerator
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, Sampler

from leafsight.datasets.examples import Example
from leafsight.support.iteration import core_count
from leafsight.training.inputs.augmentation import AUGMENTATIONS, Augmentation
from leafsight.training.inputs.backgrounds import BackgroundSwap
from leafsight.training.inputs.corpus import Corpus
from leafsight.training.recipes import Recipe

Item = TypeVar("Item")

_MOST_WORKERS = 12
_PHOTOS_WORTH_A_WORKER = 500
_CORES_FOR_A_WORKER_ON_CPU = 4


class Batch(NamedTuple):
    pixels: Tensor
    targets: Tensor
    rows: Tensor  # Each photo's place in the training split.

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device, non_blocking=device.type == "cuda") for part in self))


class Draw(NamedTuple):
    row: int
    size: int
    seed: tuple[int, ...]


class AugmentedPhotos(Dataset[Batch]):
    def __init__(self, corpus: Corpus, augmentation: Augmentation) -> None:
        self._examples, self._cache = corpus.part("train"), corpus.cache
        self._targets = torch.from_numpy(corpus.targets(self._examples))
        self._augmentation = augmentation
        self._backgrounds = (
            BackgroundSwap(corpus) if augmentation.outdoors or augmentation.zoom_out else None
        )

    def __getitem__(self, draw: Draw) -> Batch:
        example, rng = self._examples[draw.row], np.random.default_rng(draw.seed)
        photo = Image.fromarray(self._cache.read([example.path])[0])
        if self._backgrounds and rng.random() < self._augmentation.outdoors:
            photo = self._backgrounds.move(photo, example, rng)
        photo = self._augmentation.for_source(example.source)(photo, draw.size, rng)
        if self._augmentation.zoom_out and rng.random() < self._augmentation.zoom_out:
            assert self._backgrounds
            photo = self._backgrounds.zoom_out(photo, example, rng)
        pixels = np.array(photo)
        return Batch(torch.from_numpy(pixels), self._targets[draw.row], torch.tensor(draw.row))


class EpochSampler(Sampler[list[Draw]]):
    """This process's share of each step."""

    def __init__(
        self, examples: list[Example], recipe: Recipe, seed: int, rank: int, processes: int
    ) -> None:
        self._examples, self.recipe, self._seed = examples, recipe, seed
        self._rank, self._processes = rank, processes
        self.set_epoch(1, lambda _: 0.0)

    def set_epoch(self, epoch: int, progress_at: Callable[[int], float]) -> None:
        """`progress_at` a step of the epoch decides its photos' size."""
        self._epoch, self._progress_at = epoch, progress_at

    def __len__(self) -> int:
        return steps_per_epoch(len(self._examples), self.recipe.batch_size, self._processes)

    def __iter__(self) -> Iterator[list[Draw]]:
        rng = np.random.default_rng((self._seed, self._epoch))
        drawn = list(enumerate(balanced_rows(self._examples, self.recipe, rng)))
        batches = shuffled_batches(drawn, len(self), rng, self._rank, self._processes)
        for step, batch in enumerate(batches):
            size = self.recipe.size_at(self._progress_at(step))
            yield [Draw(row, size, (self._seed, self._epoch, 0, 1 + i)) for i, row in batch]


def training_loader(
    corpus: Corpus, sampler: EpochSampler, accelerator: Accelerator
) -> DataLoader[Batch]:
    workers = worker_count(len(corpus.part("train")), accelerator)
    return DataLoader(
        AugmentedPhotos(corpus, AUGMENTATIONS[sampler.recipe.augmentation]),
        batch_sampler=sampler,
        num_workers=workers,
        persistent_workers=workers > 0,
        pin_memory=accelerator.device.type == "cuda",
        generator=torch.Generator(),  # Or starting the workers would draw from dropout's.
    )


def worker_count(photos: int, accelerator: Accelerator) -> int:
    cores = core_count() // int(accelerator.num_processes)
    if accelerator.device.type == "cpu":  # There the workers take their cores from the network.
        spare = -(-(cores - 1) // _CORES_FOR_A_WORKER_ON_CPU)
    else:
        spare = max(cores - 1, 1)
    return max(min(spare, _MOST_WORKERS, photos // _PHOTOS_WORTH_A_WORKER), 0)


def steps_per_epoch(photos: int, batch_size: int, processes: int) -> int:
    """Few photos get smaller batches, down to 8, so that an epoch still has several steps."""
    return max(round(photos / (batch_size * processes)), min(photos // (8 * processes), 4), 1)


def balanced_rows(examples: list[Example], recipe: Recipe, rng: np.random.Generator) -> list[int]:
    """As many photos, with those of rare classes repeated in place of some of the common.

    Where the recipe weighs sources, a class counts anew in each source.
    """
    if not recipe.balance and not recipe.source_weights:
        return list(range(len(examples)))
    sources = np.array([example.source if recipe.source_weights else "" for example in examples])
    cells = [(source, example.label) for source, example in zip(sources, examples, strict=True)]
    counts = Counter(cells)
    weights = np.array([counts[cell] for cell in cells]) ** -float(recipe.balance)
    weights *= [recipe.source_weights.get(source, 1) for source in sources]
    order = rng.permutation(len(examples))
    weights = weights[order]
    # Evenly spaced draws repeat a photo no more often than its weight asks for.
    marks = (np.arange(len(order)) + rng.random()) * weights.sum() / len(order)
    return list(map(int, order[np.searchsorted(weights.cumsum()[:-1], marks)]))


def shuffled_batches(
    items: Sequence[Item], steps: int, rng: np.random.Generator, rank: int, processes: int
) -> list[list[Item]]:
    """Over all processes, every item comes once, in batches of like size."""
    order = rng.permutation(len(items))
    return [[items[i] for i in step[rank::processes]] for step in np.array_split(order, steps)]
