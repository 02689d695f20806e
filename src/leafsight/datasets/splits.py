"""Seeded, stratified splits that keep each group, and each file's copies, on one side."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path

from leafsight.datasets.examples import ORDER, Example, Split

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
    units = _inseparable(free, fingerprints)
    random.Random(seed).shuffle(units)
    assigned = _deal(units, shares)
    return [replace(e, split=assigned.get(e.path, e.split)) for e in examples]


def without_leaks(examples: list[Example], fingerprints: Mapping[Path, bytes]) -> list[Example]:
    """Drop the held-out photos that share a group or their bytes with an earlier split."""
    leaked = set()
    for unit in _inseparable(examples, fingerprints):
        earliest = min((example.split for example in unit), key=ORDER.index)
        leaked |= {example.path for example in unit if example.split != earliest}
    return [example for example in examples if example.path not in leaked]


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


def _inseparable(
    examples: list[Example], fingerprints: Mapping[Path, bytes]
) -> list[list[Example]]:
    """Connected sets of photos that share a group or their bytes, in an order of their own."""
    parent: dict[Hashable, Hashable] = {}

    def root(key: Hashable) -> Hashable:
        while parent.setdefault(key, key) != key:
            parent[key] = parent[parent[key]]
            key = parent[key]
        return key

    for example in examples:
        if example.group:
            parent[root(fingerprints[example.path])] = root(example.group)
    units = defaultdict(list)
    for example in sorted(examples, key=lambda e: (fingerprints[e.path], e.label)):
        units[root(fingerprints[example.path])].append(example)
    return list(units.values())
