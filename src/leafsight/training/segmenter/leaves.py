"""The photos that a severity model learns from, each with what is known of its pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from PIL import Image, ImageFilter

from leafsight.datasets.examples import Example
from leafsight.datasets.masks import NOT_LESION, MaskedPhoto
from leafsight.datasets.sources import SOURCES
from leafsight.errors import DataError, PhotoError
from leafsight.photos.decoding import Pixels, decode
from leafsight.segmentation.measuring import BACKGROUND, LESION, SOUND
from leafsight.segmentation.regions import regions_of
from leafsight.support.iteration import grouped, map_in_order
from leafsight.support.progress import track
from leafsight.taxonomy.labels import is_healthy, is_no_leaf
from leafsight.training.inputs.backgrounds import leaf_mask

# Beyond a mask's own values.
ANY_LEAF, UNKNOWN = 4, 5

# "outlined" has a mask of leaf and lesions, and "marked" one of lesions only. The rest have none:
# a "blade" is a healthy leaf that fills the frame, and "other" a lab photo that cannot be cut out.
Kind: TypeAlias = Literal[
    "outlined", "marked", "healthy", "sick", "blade", "other", "outdoors", "no_leaf"
]

_LONGEST_SIDE = 768
_BLACK = 36
_CUTTING_GRID = 128
_MOST_HEALTHY, _MOST_SICK = 200, 30  # Of each class in each source.


@dataclass(frozen=True)
class Leaf:
    kind: Kind
    source: str
    file: Path  # Of an array: red, green, blue and the mask.
    cut_out: bool  # Whether the mask tells leaf from background.

    def read(self) -> tuple[Image.Image, Image.Image]:
        planes = np.load(self.file)
        return Image.fromarray(planes[..., :3]), Image.fromarray(planes[..., 3])


def store_leaves(
    masked: Sequence[MaskedPhoto], unmasked: Sequence[Example], folder: Path
) -> list[Leaf]:
    folder.mkdir(parents=True, exist_ok=True)
    classes = grouped(unmasked, lambda example: (example.source, example.label))
    photos: list[MaskedPhoto | Example] = [*masked]
    for (_, label), part in classes.items():
        photos += part[: _MOST_HEALTHY if is_healthy(label) or is_no_leaf(label) else _MOST_SICK]

    def store(numbered: tuple[int, MaskedPhoto | Example]) -> Leaf | None:
        number, item = numbered
        example = item.example if isinstance(item, MaskedPhoto) else item
        try:
            photo = decode(example.path, _LONGEST_SIDE)
            picture = photo.fitted(min(max(photo.image.size), _LONGEST_SIDE))
        except PhotoError as error:
            raise DataError(f"{example.path} is unreadable. {error}") from error
        found = _masked(picture, item) if isinstance(item, MaskedPhoto) else _guessed(picture, item)
        if not found:
            return None
        kind, mask = found
        np.save(file := folder / f"{number}.npy", np.dstack((np.asarray(picture), mask)))
        cut_out = bool((mask == BACKGROUND).any() and (mask != BACKGROUND).any())
        return Leaf(kind, example.source, file, cut_out)

    stored = track(map_in_order(store, enumerate(photos)), len(photos), "Decoding photos")
    return list(filter(None, stored))


def _masked(picture: Image.Image, photo: MaskedPhoto) -> tuple[Kind, Pixels]:
    given = Image.fromarray(photo.read_mask())
    if abs(np.log(given.width * picture.height / (given.height * picture.width))) > 0.03:
        raise DataError(f"The mask {photo.mask_file} has another shape than its upright photo.")
    mask = np.asarray(given.resize(picture.size, Image.Resampling.NEAREST))
    if not (mask == NOT_LESION).any():
        return "outlined", mask
    outline = _outline(picture, SOUND, NOT_LESION)
    return "marked", mask if outline is None else np.where(mask == NOT_LESION, outline, mask)


def _guessed(picture: Image.Image, example: Example) -> tuple[Kind, Pixels] | None:
    def all_over(value: int) -> Pixels:
        return np.full((picture.height, picture.width), value, np.uint8)

    if is_no_leaf(example.label):
        return "no_leaf", all_over(BACKGROUND)
    healthy = is_healthy(example.label)
    inside, edge = (SOUND, NOT_LESION) if healthy else (ANY_LEAF, UNKNOWN)
    setting = SOURCES[example.source].setting if example.source in SOURCES else ""
    outline = _outline(picture, inside, edge)
    if outline is not None:
        return None if setting in ("field", "web") else ("healthy" if healthy else "sick", outline)
    if setting == "field":
        return "outdoors", all_over(UNKNOWN)
    if setting != "lab":
        return None
    red, green, blue = np.asarray(picture.resize((16, 16)), int).T
    if healthy and ((green > red) & (green > blue)).mean() > 0.97:
        return "blade", all_over(SOUND)
    return "other", all_over(edge)


def _outline(picture: Image.Image, inside: int, edge: int) -> Pixels | None:
    """Colour finds a lab leaf only roughly, so a band around it stays open."""
    soft = leaf_mask(picture, _CUTTING_GRID)
    if soft is None:
        return None
    near = np.asarray(soft.filter(ImageFilter.BoxBlur(max(picture.size) / 80))) > 0
    mask = np.where(np.asarray(soft) > 127, inside, np.where(near, edge, BACKGROUND))
    # A hard shadow has no colour to tell it by, but it is black and lies at the leaf's edge.
    black = np.asarray(picture.filter(ImageFilter.BoxBlur(1))).max(2) < _BLACK
    regions, _ = regions_of(black)
    shadow = black & np.isin(regions, regions[mask != inside])
    return np.where(shadow, BACKGROUND, mask).astype(np.uint8)


def is_leaf(mask: Pixels) -> Pixels:
    return np.isin(mask, (SOUND, LESION, ANY_LEAF)).astype(np.uint8) * 255
