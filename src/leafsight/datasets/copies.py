"""Finding copies that were resized, recompressed, mirrored, turned or brightened."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from leafsight.datasets.identity import (
    CODE_BITS,
    PhotoId,
    close_codes,
    same_photo,
    turned,
    unpack_codes,
)
from leafsight.photos.decoding import Pixels
from leafsight.support.disjoint_sets import DisjointSets

_MOST_DIFFERING_BITS = CODE_BITS // 4  # Generous, as the thumbnails then decide.


def originals(
    photos: Mapping[Path, PhotoId], thumbnail_of: Callable[[Path], Pixels]
) -> dict[Path, bytes]:
    """For each readable photo, a fingerprint that it shares with its copies and nothing else."""
    distinct = {photo.fingerprint: path for path, photo in photos.items()}
    digests = sorted(distinct)
    paths = [distinct[digest] for digest in digests]
    codes = unpack_codes([photos[path].code for path in paths])
    sets, compared = DisjointSets(), set()
    for one, other, turn in close_codes(codes, codes, _MOST_DIFFERING_BITS):
        if (
            one < other
            and sets.root(one) != sets.root(other)
            and (one, other, turn) not in compared
        ):
            compared.add((one, other, turn))
            small = np.asarray(turned(thumbnail_of(paths[other]), turn), np.uint8)
            if same_photo(thumbnail_of(paths[one]), small):
                sets.merge(one, other)
    first: dict[object, bytes] = {}
    shared = {
        digest: first.setdefault(sets.root(row), digest) for row, digest in enumerate(digests)
    }
    return {path: shared[photo.fingerprint] for path, photo in photos.items()}
