"""Model_Lite's training speed: leafsight's own step against the plain channels-last form.

    python benchmarks/training_speed.py DATA [--rounds 5]

The plain form gets ready-made batches, and is timed before and after leafsight's change to the
memory allocator. leafsight's own step reads its cache and augments every photo.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from leafsight.datasets import read_examples
from leafsight.datasets.csv_list import write_csv_list
from leafsight.networks.catalogue import build_network
from leafsight.parallel import core_count
from leafsight.training.augment import AUGMENTATIONS
from leafsight.training.batches import augmented_batch
from leafsight.training.corpus import Corpus, prepare_corpus
from leafsight.training.hardware import describe_hardware, keep_freed_memory, start_accelerator
from leafsight.training.learner import Learner
from leafsight.training.recipes import RECIPES
from leafsight.training.scenery import Scenery

PHOTOS, BATCH, SIZE, STEPS = 400, 32, 224, 4


def plain_step(corpus: Corpus) -> Callable[[], object]:
    network = build_network("model-lite", len(corpus.labels))
    network.body.use_subgrids = False
    learner = Learner.prepare(network, RECIPES["model-lite-paper"], start_accelerator())
    batch = corpus.part("train")[:BATCH]
    pixels, targets = torch.from_numpy(corpus.pixels(batch)), torch.tensor(corpus.targets(batch))
    return lambda: learner.step(pixels, targets, 0.5)


def own_step(corpus: Corpus, recipe_name: str) -> Callable[[], object]:
    recipe, rng, train = RECIPES[recipe_name], np.random.default_rng(0), corpus.part("train")
    network = build_network("model-lite", len(corpus.labels))
    learner = Learner.prepare(network, recipe, start_accelerator())
    augmentation, pool = AUGMENTATIONS[recipe.augmentation], ThreadPoolExecutor(core_count())

    def step() -> None:
        batch = [train[index] for index in rng.choice(len(train), BATCH)]
        learner.step(
            *augmented_batch(corpus, batch, augmentation, Scenery(corpus), SIZE, rng, pool), 0.5
        )

    return step


def photos_per_second(step: Callable[[], object]) -> float:
    step()
    started = time.perf_counter()
    for _ in range(STEPS):
        step()
    return STEPS * BATCH / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    examples = read_examples(arguments.data)
    with tempfile.TemporaryDirectory() as folder:
        sample = Path(folder, "sample.csv")
        write_csv_list(sample, examples[:: len(examples) // PHOTOS + 1])
        corpus = prepare_corpus(sample, RECIPES["scratch"], 0, Path(folder))
        step = plain_step(corpus)
        speeds_of = {"plain": [photos_per_second(step) for _ in range(arguments.rounds)]}
        keep_freed_memory()
        steps = {"plain, freed memory kept": step}
        steps |= {f"recipe {r}": own_step(corpus, r) for r in ("scratch", "model-lite-paper")}
        # In turns, so that a busy spell on the machine falls on all alike.
        rounds = [list(map(photos_per_second, steps.values())) for _ in range(arguments.rounds)]
    print(f"{describe_hardware(start_accelerator())}; batch {BATCH} at {SIZE}×{SIZE}; photos/s")
    speeds_of |= zip(steps, map(list, zip(*rounds, strict=True)), strict=True)
    plain = statistics.median(speeds_of["plain"])
    for name, speeds in speeds_of.items():
        median = statistics.median(speeds)
        spread = f"{min(speeds):.0f} to {max(speeds):.0f}"
        print(f"{name:26} median {median:4.0f} ({spread}), {median / plain:.2f}× plain")


if __name__ == "__main__":
    main()
