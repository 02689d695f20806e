"""The photos that a model was trained or tuned on, known by their files and by what they show."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leafsight.datasets.examples import Split
from leafsight.datasets.identity import CODE_BYTES, PhotoId, close_codes, identify, unpack_codes
from leafsight.support.iteration import grouped

FINGERPRINT_BYTES = 5
# Of 196. A resized or re-saved copy differs in about 5, and another photo in 45 or more.
_MOST_DIFFERING_BITS = 26
_RECORDED: tuple[Split, ...] = ("train", "val")


@dataclass(frozen=True)
class SeenPhotos:
    """Both sets hold pairs of a split and a photo's mark. Old records have no codes."""

    fingerprints: frozenset[tuple[Split, bytes]] = frozenset()
    codes: frozenset[tuple[Split, bytes]] = frozenset()

    @classmethod
    def of(cls, photos: Iterable[tuple[Split | None, PhotoId]]) -> "SeenPhotos":
        kept = [(split, photo) for split, photo in photos if split and split in _RECORDED]
        return cls(
            frozenset((s, p.fingerprint[:FINGERPRINT_BYTES]) for s, p in kept if p.fingerprint),
            frozenset((split, photo.code) for split, photo in kept if photo.code),
        )

    @classmethod
    def unpack(cls, fingerprints: Mapping[str, str], codes: Mapping[str, str]) -> "SeenPhotos":
        return cls(_unpack(fingerprints, FINGERPRINT_BYTES), _unpack(codes, CODE_BYTES))

    def pack(self) -> tuple[dict[str, str], dict[str, str]]:
        """As a model file's `seen` and `seen_codes`."""
        return _pack(self.fingerprints), _pack(self.codes)

    def __or__(self, other: "SeenPhotos") -> "SeenPhotos":
        return SeenPhotos(self.fingerprints | other.fingerprints, self.codes | other.codes)

    def splits_of(self, photos: Sequence[PhotoId]) -> list[Split]:
        """The earliest split that each photo was in. A photo that is new counts as "test"."""
        splits: list[Split] = ["test"] * len(photos)
        # Each code once: many equal ones would hide each other's neighbours.
        rows_of = grouped(range(len(photos)), lambda row: photos[row].code)
        asked = [code for code in rows_of if code]
        for split in reversed(_RECORDED):
            known = unpack_codes(sorted(code for own, code in self.codes if own == split))
            pairs = close_codes(known, unpack_codes(asked), _MOST_DIFFERING_BITS)
            for code in {asked[index] for _, index, _ in pairs}:
                for row in rows_of[code]:
                    splits[row] = split
            for row, photo in enumerate(photos):
                if (split, photo.fingerprint[:FINGERPRINT_BYTES]) in self.fingerprints:
                    splits[row] = split
        return splits

    def share_trained_on(self, paths: Sequence[Path], sample: int = 100) -> float:
        splits = self.splits_of(identify(paths[:: len(paths) // sample + 1]))
        return float(np.mean([split == "train" for split in splits]))


def _pack(marks: frozenset[tuple[Split, bytes]]) -> dict[str, str]:
    return {
        split: base64.b64encode(b"".join(sorted(m for own, m in marks if own == split))).decode()
        for split in _RECORDED
    }


def _unpack(packed: Mapping[str, str], size: int) -> frozenset[tuple[Split, bytes]]:
    joined = {split: base64.b64decode(packed.get(split, "")) for split in _RECORDED}
    return frozenset(
        (split, marks[start : start + size])
        for split, marks in joined.items()
        for start in range(0, len(marks), size)
    )
