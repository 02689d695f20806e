"""From a photo to its severity, in two looks: one finds the leaf, and one outlines its lesions.

The second look scales every leaf to one area, so the answer does not depend on the distance.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leafsight.diagnosis.results import Floats, Status
from leafsight.photos.decoding import Box, Photo, Pixels
from leafsight.segmentation.regions import regions_of

BACKGROUND, SOUND, LESION = range(3)  # The values of a mask.
Doubt: TypeAlias = Literal["no_leaf", "too_small", "several_leaves", "cluttered", "dark"]

# The page that runs in a browser uses the same sentences.
REASONS: dict[Doubt, str] = {
    "dark": "The photo is too dark. Take it again in daylight.",
    "no_leaf": "No leaf was found. Lay one leaf on a plain background.",
    "too_small": "The leaf is too small in the photo. Photograph it from closer.",
    "several_leaves": "There is more than one leaf. Photograph one at a time.",
    "cluttered": (
        "This is not one leaf on a plain background, so it is unclear which leaf is meant. Lay it "
        "on paper, cloth or a hand."
    ),
}


@dataclass(frozen=True)
class Rules:
    """They travel in the model file."""

    lesion: float = 0.5  # The probability from which a leaf's pixel is lesion.
    plain: float = 0.75
    first_side: int = 192
    leaf_pixels: int = 100_000  # In the second look, as far as `most_pixels` allows.
    most_pixels: int = 330_000
    side_step: int = 32
    margin: float = 0.03  # Around the leaf, of the photo's side.
    least_leaf: float = 0.001  # Of the photo.
    least_leaf_pixels: int = 2500  # As decoded.
    second_leaf: float = 0.2  # Of the largest. Less is a stray piece.
    least_lesion_pixels: int = 4  # To be counted. Smaller ones still add to the area.
    least_brightness: int = 30  # Of the brightest cell, out of 255.


class Look(NamedTuple):
    """The graph's outputs, under their names in the model file."""

    leaf: Floats
    lesion: Floats  # Given that the pixel is leaf.
    plain: float  # That the photo is of one leaf on a plain background.


Looker: TypeAlias = Callable[[Pixels], Look]


@dataclass(frozen=True)
class Severity:
    """`severity` is the lesions' percentage of the leaf. Only an "ok" result has numbers."""

    status: Status
    severity: float | None = None
    lesions: int | None = None
    reason: str | None = None
    doubt: Doubt | None = None
    path: str | None = None
    mask_file: str | None = None
    overlay_file: str | None = None
    # Of the part of the upright photo in `box`: left, top, right and bottom, from 0 to 1.
    mask: Pixels | None = field(default=None, repr=False, compare=False)
    box: Box | None = field(default=None, repr=False)

    def as_dict(self) -> dict[str, Any]:
        """The object that `--format json` prints."""
        names = "path status severity lesions reason doubt mask_file overlay_file".split()
        values = {name.removesuffix("_file"): getattr(self, name) for name in names}
        return {name: value for name, value in values.items() if value is not None}

    def whole_mask(self, size: tuple[int, int]) -> Image.Image:
        """The mask of the whole upright photo, at that width and height."""
        assert self.mask is not None and self.box is not None
        left, top, right, bottom = (round(a * b) for a, b in zip(self.box, 2 * size, strict=True))
        part = (max(right - left, 1), max(bottom - top, 1))
        whole = Image.new("L", size, BACKGROUND)
        whole.paste(Image.fromarray(self.mask).resize(part, Image.Resampling.NEAREST), (left, top))
        return whole


def measure(photo: Photo, look_at: Looker, rules: Rules) -> Severity:
    small = photo.square(rules.first_side)
    if small.max() < rules.least_brightness:
        return _unsure("dark")
    first = look_at(small)
    leaf, share, rival = _main_leaf(first.leaf)
    width, height = photo.image.size
    if share < rules.least_leaf:
        return _unsure("no_leaf")
    if first.plain < rules.plain:
        return _unsure("cluttered")
    if rival > rules.second_leaf:
        return _unsure("several_leaves")
    if share * width * height < rules.least_leaf_pixels:
        return _unsure("too_small")

    (left, right), (top, bottom) = (_extent(leaf, axis, rules.margin) for axis in (0, 1))
    box = (left * width, top * height, right * width, bottom * height)
    sides = (box[2] - box[0], box[3] - box[1])
    area = min(
        rules.leaf_pixels / (share * width * height), rules.most_pixels / (sides[0] * sides[1])
    )
    across, down = (
        min(max(round(side * area**0.5 / rules.side_step), 2), 64) * rules.side_step
        for side in sides
    )
    second = look_at(np.asarray(photo.resized((across, down), box)))
    leaf, share, _ = _main_leaf(second.leaf, rules.second_leaf)
    if not share:
        return _unsure("no_leaf")
    lesion = leaf & (second.lesion > rules.lesion)
    return Severity(
        "ok",
        severity=round(100 * int(lesion.sum()) / int(leaf.sum()), 2),
        lesions=int((regions_of(lesion)[1] >= rules.least_lesion_pixels).sum()),
        mask=leaf.astype(np.uint8) + lesion,
        box=(left, top, right, bottom),
    )


def _unsure(doubt: Doubt) -> Severity:
    return Severity("unsure", reason=REASONS[doubt], doubt=doubt)


def _main_leaf(leaf: Floats, joined: float = 1.0) -> tuple[NDArray[np.bool_], float, float]:
    """The largest region, its share of the picture, and the next one's area as a share of it.

    Regions of `joined` times its area or more go with it: a finger or a tear may part a leaf.
    """
    regions, areas = regions_of(leaf > 0.5)
    second, largest = np.sort(np.append(areas, 0))[-2:].tolist()
    kept = areas >= max(joined * largest, 1)
    return kept[regions], largest / leaf.size, second / max(largest, 1)


def _extent(leaf: NDArray[np.bool_], axis: int, margin: float) -> tuple[float, float]:
    filled = leaf.max(axis)
    first, last = np.flatnonzero(filled)[[0, -1]].tolist()
    return max(first / len(filled) - margin, 0), min((last + 1) / len(filled) + margin, 1)
