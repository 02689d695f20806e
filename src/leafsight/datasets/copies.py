"""Finding copies that were resized, recompressed, mirrored, turned or brightened.

Locality-sensitive hashing: photos are sorted by a few bits of their codes, many times over, and
only neighbours are compared. So the time grows as n log n.
"""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leafsight.datasets.disjoint_sets import DisjointSets
from leafsight.datasets.identity import CODE_BITS, code, same_photo, turned, turned_codes
from leafsight.photos.decoding import Pixels
from leafsight.support.progress import track

_SORTINGS = 80
_KEY_BITS = 32
_NEIGHBOURS = 4
_MOST_DIFFERING_BITS = CODE_BITS // 4
_TURNS = 8


def originals(
    fingerprints: Mapping[Path, bytes], thumbnail_of: Callable[[Path], Pixels]
) -> dict[Path, bytes]:
    """For each photo, a fingerprint that it shares with all of its copies and nothing else."""
    distinct = {digest: path for path, digest in fingerprints.items()}
    digests = sorted(distinct)
    paths = [distinct[digest] for digest in digests]
    if not paths:
        return {}
    codes = np.array([code(thumbnail_of(p)) for p in track(paths, len(paths), "Seeking copies")])
    sets, compared = DisjointSets(), set()
    for one, other, turn in _candidates(codes):
        if sets.root(one) != sets.root(other) and (one, other, turn) not in compared:
            compared.add((one, other, turn))
            small = np.asarray(turned(thumbnail_of(paths[other]), turn), np.uint8)
            if same_photo(thumbnail_of(paths[one]), small):
                sets.join(one, other)
    first: dict[object, bytes] = {}
    shared = {d: first.setdefault(sets.root(row), d) for row, d in enumerate(digests)}
    return {path: shared[digest] for path, digest in fingerprints.items()}


def _candidates(codes: NDArray[np.bool_]) -> Iterator[tuple[int, int, int]]:
    """Two photos whose codes are close once the second is turned, and that turn."""
    count, rng = len(codes), np.random.default_rng(0)
    packed = np.concatenate(
        [np.packbits(turned_codes(codes, t).reshape(count, -1), axis=1) for t in range(_TURNS)]
    )
    columns = np.ascontiguousarray(packed.T)
    for _ in range(_SORTINGS):
        keys = np.zeros(len(packed), np.uint32)
        for bit in rng.choice(CODE_BITS, _KEY_BITS, replace=False):
            keys = keys << 1 | (columns[bit // 8] >> int(7 - bit % 8)) & 1
        order = np.argsort(keys, kind="stable")
        upright = np.flatnonzero(order < count)
        for step in (*range(-_NEIGHBOURS, 0), *range(1, _NEIGHBOURS + 1)):
            ones, others = order[upright], order[(upright + step) % len(order)]
            kept = ones < others % count
            ones, others = ones[kept], others[kept]
            close = np.bitwise_count(packed[ones] ^ packed[others]).sum(1) <= _MOST_DIFFERING_BITS
            for one, other in zip(ones[close].tolist(), others[close].tolist(), strict=True):
                yield one, other % count, other // count
