"""One pass over the photos, keeping what every check needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from leafsight.datasets.identity import SIDE, PhotoId, fingerprint, packed_code, thumbnail
from leafsight.export.graph import photo_quality
from leafsight.networks.network import Network
from leafsight.photos.decoding import Framing, Pixels, pixels_or_fault, shorter_side
from leafsight.support.iteration import chunks, map_in_order
from leafsight.support.progress import track

_FRAMING = Framing()
_BATCH_SIZE = 8


@dataclass
class Measurements:
    """The arrays have a row for each readable photo, which `rows` gives."""

    thumbnails: Pixels
    features: NDArray[np.float16]
    brightness: NDArray[np.float32]
    sharpness: NDArray[np.float32]
    shorter_sides: NDArray[np.int32]
    rows: dict[Path, int] = field(default_factory=dict)
    ids: dict[Path, PhotoId] = field(default_factory=dict)
    unreadable: dict[Path, str] = field(default_factory=dict)


@torch.no_grad()
def measure_photos(paths: Sequence[Path], network: Network) -> Measurements:
    def features(pixels: torch.Tensor) -> NDArray[np.float32]:
        return network.pooled(network.features(pixels)).numpy()

    count = len(paths)
    width = features(torch.zeros(1, _FRAMING.size, _FRAMING.size, 3, dtype=torch.uint8)).shape[1]
    measured = Measurements(
        np.zeros((count, SIDE, SIDE, 3), np.uint8),
        np.zeros((count, width), np.float16),
        np.zeros(count, np.float32),
        np.zeros(count, np.float32),
        np.zeros(count, np.int32),
    )
    decoded = map_in_order(lambda path: (path, pixels_or_fault(path, _FRAMING)), paths)
    for batch in chunks(track(decoded, count, "Reading photos"), _BATCH_SIZE):
        measured.unreadable |= {path: fault for path, fault in batch if isinstance(fault, str)}
        photos = {path: pixels for path, pixels in batch if not isinstance(pixels, str)}
        if photos:
            rows = [measured.rows.setdefault(path, len(measured.rows)) for path in photos]
            stacked = torch.from_numpy(np.stack(list(photos.values())))
            measured.thumbnails[rows] = [thumbnail(pixels) for pixels in photos.values()]
            for path, small in zip(photos, measured.thumbnails[rows], strict=True):
                measured.ids[path] = PhotoId(fingerprint(path), packed_code(small))
            measured.features[rows] = features(stacked)
            measured.brightness[rows], measured.sharpness[rows] = map(
                torch.Tensor.numpy, photo_quality(stacked)
            )
            measured.shorter_sides[rows] = [shorter_side(path) for path in photos]
    return measured
