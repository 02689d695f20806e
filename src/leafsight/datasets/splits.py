"""Seeded, stratified splits that keep each group, and each file's copies, on one side."""

import random
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leafsight.datasets.examples import ORDER, Example, Split
from leafsight.support.disjoint_sets import DisjointSets
from leafsight.support.iteration import grouped

FOLDS = 5
_FEWEST_TO_SPLIT = 3


def complete_splits(
    examples: list[Example],
    fingerprints: Mapping[Path, bytes],
    seed: int,
    share: float = 0.15,
) -> list[Example]:
    """Split unsplit data three ways; where only `val` is missing, take it from `train`."""
    given = {example.split for example in examples}
    if "val" in given:
        return examples
    shares: dict[Split, float] = {"val": share}
    if given == {None}:
        shares["test"] = share
    free = [example for example in examples if example.split in (None, "train")]
    units = inseparable(free, fingerprints)
    random.Random(seed).shuffle(units)
    assigned = _deal(units, shares)
    return [replace(e, split=assigned.get(e.path, e.split)) for e in examples]


def deal_folds(examples: list[Example], originals: Mapping[Path, bytes]) -> NDArray[np.int64]:
    dealt: Counter[str] = Counter()
    fold_of: dict[Example, int] = {}
    for unit in inseparable(examples, originals):
        fold_of |= dict.fromkeys(unit, dealt[unit[0].label] % FOLDS)
        dealt[unit[0].label] += 1
    return np.array([fold_of[example] for example in examples], np.int64)


def leaks(examples: list[Example], fingerprints: Mapping[Path, bytes]) -> dict[Path, Split]:
    """The photos that share a group or a fingerprint with an earlier split, and that split."""
    leaked: dict[Path, Split] = {}
    for unit in inseparable(examples, fingerprints):
        earliest = next(split for split in ORDER if any(e.split == split for e in unit))
        leaked |= {example.path: earliest for example in unit if example.split != earliest}
    return leaked


def _deal(units: list[list[Example]], shares: Mapping[Split, float]) -> dict[Path, Split]:
    totals = Counter(example.label for unit in units for example in unit)
    in_train = totals.copy()
    held_out: Counter[tuple[Split, str]] = Counter()
    assigned: dict[Path, Split] = {}
    for unit in units:
        sizes = Counter(example.label for example in unit)
        label, size = sizes.most_common(1)[0]
        chosen: Split = "train"
        if totals[label] >= _FEWEST_TO_SPLIT and all(in_train[k] > n for k, n in sizes.items()):
            for split, share in shares.items():
                has = held_out[split, label]
                first_and_modest = not has and 2 * size <= totals[label]
                if first_and_modest or has + size / 2 <= share * totals[label]:
                    chosen = split
                    in_train -= sizes
                    held_out.update((split, example.label) for example in unit)
                    break
        assigned.update((example.path, chosen) for example in unit)
    return assigned


def inseparable(examples: list[Example], fingerprints: Mapping[Path, bytes]) -> list[list[Example]]:
    """Connected sets of photos that share a group or a fingerprint, ordered by fingerprint."""
    sets = DisjointSets()
    for example in examples:
        if example.group_id:
            sets.merge(fingerprints[example.path], example.group_id)
    ordered = sorted(examples, key=lambda e: (fingerprints[e.path], e.label))
    return list(grouped(ordered, lambda e: sets.root(fingerprints[e.path])).values())
