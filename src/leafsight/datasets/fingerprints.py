"""Knowing a photo again by its bytes, wherever it was moved or copied."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from leafsight.datasets.examples import Example
from leafsight.support.parallel import map_in_order
from leafsight.support.progress import track


def fingerprint(path: Path) -> bytes:
    """The file's SHA-256, or nothing if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except (OSError, ValueError):
        return b""


def fingerprints(examples: Sequence[Example]) -> dict[Path, bytes]:
    paths = [example.path for example in examples]
    digests = track(map_in_order(fingerprint, paths), len(paths), "Checking files")
    return dict(zip(paths, digests, strict=True))
