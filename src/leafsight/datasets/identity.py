"""Knowing a photo again: by its bytes, or by what it shows."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import fft, ndimage

from leafsight.datasets.examples import Example
from leafsight.photos.decoding import Pixels
from leafsight.support.iteration import map_in_order
from leafsight.support.progress import track

SIDE = 48
_FREQUENCIES = 14
CODE_BITS = _FREQUENCIES**2
_FLAT_LEVELS = 3.0  # Fainter detail than this is a codec's noise.
_LEAST_CORRELATION = 0.8
_LARGEST_PATCH_ERROR = 30.0
_CLIPPED = 250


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


def thumbnail(pixels: Pixels) -> Pixels:
    return np.asarray(Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BILINEAR))


def turned(grid: NDArray[np.generic], turn: int) -> NDArray[np.generic]:
    """One of the eight ways to mirror and turn a square; 0 leaves it as it is."""
    grid = grid[:: -1 if turn & 1 else 1, :: -1 if turn & 2 else 1]
    return grid.swapaxes(0, 1) if turn & 4 else grid


def detail(small: Pixels) -> NDArray[np.float32]:
    """Local contrast, evened out, so that a leaf's veins count as much as its outline."""
    grey = small.astype(np.float32) @ np.array((0.3, 0.59, 0.11), np.float32)
    edges = grey - ndimage.uniform_filter(grey, 5)
    strength = np.sqrt(ndimage.uniform_filter(edges**2, 5) + _FLAT_LEVELS**2)
    return np.asarray(edges / strength, np.float32)


def code(small: Pixels) -> NDArray[np.bool_]:
    """The signs of the detail's cosine transform, as a square."""
    kept = slice(2, 2 + _FREQUENCIES)
    return np.asarray(fft.dctn(detail(small))[kept, kept] > 0)


def turned_codes(codes: NDArray[np.bool_], turn: int) -> NDArray[np.bool_]:
    """The codes of the photos after `turned`: a mirror flips the sign of each odd frequency."""
    odd = np.arange(_FREQUENCIES) % 2 == 1
    codes = codes ^ (odd[:, None] & bool(turn & 1)) ^ (odd[None, :] & bool(turn & 2))
    return np.asarray(codes.swapaxes(1, 2) if turn & 4 else codes)


def same_photo(one: Pixels, other: Pixels) -> bool:
    """They must agree in fine detail, and in every patch once brightness is allowed for."""
    first, second = detail(one).ravel(), detail(other).ravel()
    if first @ second <= _LEAST_CORRELATION * np.linalg.norm(first) * np.linalg.norm(second):
        return False
    darker, brighter = sorted((one, other), key=np.mean)
    return _worst_patch(darker.astype(np.float32), brighter) < _LARGEST_PATCH_ERROR


def _worst_patch(darker: NDArray[np.float32], brighter: Pixels) -> float:
    """One tone curve serves all three channels, so another colour stays a difference."""
    terms = np.stack([(darker / 255) ** power for power in range(3)], axis=-1)
    usable = brighter < _CLIPPED
    curve = np.linalg.lstsq(terms[usable], brighter[usable].astype(np.float32))[0]
    error = np.where(usable, terms @ curve - brighter, np.minimum(terms @ curve - _CLIPPED, 0))
    return float(np.abs(ndimage.uniform_filter(error, (3, 3, 1))).max())
