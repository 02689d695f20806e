"""Training samples: a whole scene as the first look sees it, or a window of the second look."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image, ImageDraw
from torch import Tensor
from torch.utils.data import Dataset

from leafsight.photos.decoding import Pixels
from leafsight.segmentation.measuring import BACKGROUND, SOUND, Rules
from leafsight.support.iteration import grouped
from leafsight.training.inputs import augmentation
from leafsight.training.segmenter import staging
from leafsight.training.segmenter.leaves import UNKNOWN, Kind, Leaf, is_leaf
from leafsight.training.segmenter.lesions import with_drawn_lesions, with_lesions_of, yellowed

SIDE = Rules().first_side
NO_VERDICT = -1.0  # A window does not tell whether its scene is plain.
_SHARES: dict[Kind, float] = {
    "outlined": 38,
    "marked": 7,
    "healthy": 28,
    "blade": 7,
    "sick": 5,
    "other": 2,
    "outdoors": 7,
    "no_leaf": 6,
}
_WHOLE_SCENE = 0.27
_CAMERA = augmentation.Augmentation(
    (
        (staging.cast_shadow, 0.2),
        (augmentation.colour_jitter, 0.5),
        (augmentation.daylight, 0.5),
        (augmentation.sharpness, 0.5),
        (augmentation.low_resolution, 0.15),
        (augmentation.sensor_noise, 0.25),
        (augmentation.jpeg, 0.15),
    )
)


class Sample(NamedTuple):
    pixels: Tensor
    mask: Tensor
    plain: Tensor


class Samples(Dataset[Sample]):
    """Each follows from the seed and its number, so a resumed run is exact."""

    def __init__(self, leaves: Sequence[Leaf], seed: int) -> None:
        self._seed, self._by_kind = seed, grouped(leaves, lambda leaf: leaf.kind)
        self._sources = {
            kind: list(grouped(part, lambda leaf: leaf.source).values())
            for kind, part in self._by_kind.items()
        }

    def __getitem__(self, number: int) -> Sample:
        rng = np.random.default_rng((self._seed, number))
        kinds = list(self._by_kind)
        shares = np.array([_SHARES[kind] for kind in kinds])
        leaf = self._draw(kinds[rng.choice(len(kinds), p=shares / shares.sum())], rng)
        picture, mask, plain = self._scene(leaf, rng)
        pixels = np.array(_CAMERA(picture, SIDE, rng))
        return Sample(torch.from_numpy(pixels), torch.tensor(mask), torch.tensor(plain))

    def _draw(self, kind: Kind, rng: Generator) -> Leaf:
        """A source weighs as the root of its size."""
        weights = np.array([len(part) ** 0.5 for part in self._sources[kind]])
        part = self._sources[kind][rng.choice(len(weights), p=weights / weights.sum())]
        return part[rng.integers(len(part))]

    def _scene(self, leaf: Leaf, rng: Generator) -> tuple[Image.Image, Pixels, float]:
        if leaf.kind == "no_leaf" and rng.random() < 0.3:
            return self._ground(SIDE, rng), np.full((SIDE, SIDE), BACKGROUND, np.uint8), 0.0
        if leaf.kind in ("outdoors", "no_leaf"):
            return *_framed(*leaf.read(), rng), 0.0
        whole = leaf.kind == "other" or rng.random() < _WHOLE_SCENE
        movable = leaf.cut_out or leaf.kind == "blade"
        moved = movable and rng.random() < (0.9 if leaf.kind == "blade" else 0.5)
        photo, outline = _blade(leaf, rng) if leaf.kind == "blade" and moved else leaf.read()
        if whole and not moved:
            picture, mask = _framed(photo, outline, rng)
        else:
            picture, mask = _placed(photo, outline, whole, rng)
        picture, mask = self._sickened(picture, mask, leaf.kind, rng)
        plain = 1.0 if whole and (leaf.kind != "marked" or leaf.cut_out) else NO_VERDICT
        if not moved:
            return picture, mask, plain
        on_leaf = is_leaf(mask)
        ground = self._ground(SIDE * (rng.uniform(0.7, 1.3) if whole else 3), rng)
        picture = staging.laid_on(ground, picture, Image.fromarray(on_leaf), rng)
        mask = np.where(on_leaf, mask, BACKGROUND).astype(np.uint8)
        if whole and rng.random() < 0.15:
            return self._crowded(picture, mask, rng)
        return picture, mask, plain

    def _ground(self, reach: float, rng: Generator) -> Image.Image:
        ground = staging.backdrop(SIDE, rng)
        if rng.random() > 0.2:
            return ground
        if "no_leaf" in self._by_kind and rng.random() < 0.5:  # What lies behind a hand is blurred.
            ground = self._draw("no_leaf", rng).read()[0].resize((12, 12)).resize(ground.size)
        return staging.with_hand(ground, reach, rng)

    def _sickened(
        self, picture: Image.Image, mask: Pixels, kind: Kind, rng: Generator
    ) -> tuple[Image.Image, Pixels]:
        if kind in ("healthy", "blade", "outlined") and rng.random() < 0.15:
            picture = yellowed(picture, mask, rng)
        chance = {"healthy": 0.6, "blade": 0.65, "outlined": 0.08}.get(kind, 0)
        if rng.random() >= chance:
            return picture, mask
        if "outlined" in self._by_kind and rng.random() < 0.25:
            donor = _placed(*self._draw("outlined", rng).read(), rng.random() < 0.5, rng)
            return with_lesions_of(*donor, picture, mask)
        return with_drawn_lesions(picture, mask, rng)

    def _crowded(
        self, picture: Image.Image, mask: Pixels, rng: Generator
    ) -> tuple[Image.Image, Pixels, float]:
        """With a second leaf that may overlap the first. If either is hidden, no verdict."""
        kind: Kind = "healthy" if "healthy" in self._by_kind else "outlined"
        if kind not in self._by_kind:
            return picture, mask, 1.0
        other, its_mask = _placed(*self._draw(kind, rng).read(), True, rng, scatter=0.3)
        on_top = is_leaf(its_mask)
        first, second = int(((mask != BACKGROUND) & (on_top == 0)).sum()), int((on_top > 0).sum())
        apart = int(((mask == BACKGROUND) & (on_top > 0)).sum())
        clear = min(first, apart) > 0.25 * max(first, second)
        picture = staging.laid_on(picture, other, Image.fromarray(on_top), rng)
        return picture, np.where(on_top, its_mask, mask), 0.0 if clear else NO_VERDICT


def _framed(photo: Image.Image, mask: Image.Image, rng: Generator) -> tuple[Image.Image, Pixels]:
    """Nearly the whole photo, stretched to a square, and turned or mirrored."""
    left, top, right, bottom = rng.uniform(0, 0.1, 4) * (2 * photo.size)
    box, turn = (left, top, photo.width - right, photo.height - bottom), int(rng.integers(8))
    picture = photo.resize((SIDE, SIDE), Image.Resampling.BILINEAR, box)
    mask = mask.resize((SIDE, SIDE), Image.Resampling.NEAREST, box)
    if turn < len(Image.Transpose):
        picture, mask = (image.transpose(Image.Transpose(turn)) for image in (picture, mask))
    return picture, np.asarray(mask)


def _placed(
    photo: Image.Image, mask: Image.Image, whole: bool, rng: Generator, scatter: float = 0.1
) -> tuple[Image.Image, Pixels]:
    """At any angle. A window is about a point of the leaf, at the scale of the second look."""
    rows, columns = np.nonzero(is_leaf(np.asarray(mask)[::4, ::4]))
    if not len(rows) or (np.asarray(mask) != BACKGROUND).all():
        rows, columns = np.mgrid[: mask.height // 4, : mask.width // 4].reshape(2, -1)
    root_area = 4 * len(rows) ** 0.5
    if whole:
        scale = SIDE * (0.12 + 0.68 * rng.random() ** 0.7) / root_area
        centre = (
            4 * np.array((columns.mean(), rows.mean())) + rng.normal(0, scatter, 2) * SIDE / scale
        )
    else:
        scale = Rules().leaf_pixels ** 0.5 * rng.uniform(0.6, 1.2) / root_area
        point = rng.integers(len(rows))
        centre = 4 * np.array((columns[point], rows[point]), float)
        if min(photo.size) > (reach := 0.8 * SIDE / scale):  # Mostly within the photo.
            centre = centre.clip(reach / 2, np.array(photo.size) - reach / 2)
    if scale < 0.6:  # An affine transform does not average as it shrinks.
        factor = math.ceil(0.6 / scale)
        photo = photo.reduce(factor)
        mask = mask.resize(photo.size, Image.Resampling.NEAREST)
        scale, centre = scale * factor, centre / factor
    angle, stretch = rng.uniform(0, math.tau), math.exp(rng.normal(0, 0.15 if whole else 0.07))
    turn = np.array(((math.cos(angle), -math.sin(angle)), (math.sin(angle), math.cos(angle))))
    matrix = turn * (stretch * rng.choice((-1, 1)), 1 / stretch) / scale
    terms = np.column_stack((matrix, centre - matrix.sum(1) * SIDE / 2)).ravel().tolist()
    size, affine = (SIDE, SIDE), Image.Transform.AFFINE
    corner = photo.getpixel((1, 1))
    picture = photo.transform(size, affine, terms, Image.Resampling.BILINEAR, fillcolor=corner)
    return picture, np.asarray(mask.transform(size, affine, terms, fillcolor=UNKNOWN))


def _blade(leaf: Leaf, rng: Generator) -> tuple[Image.Image, Image.Image]:
    """A long, narrow leaf, as of a cereal, cut from one that fills its photo."""
    length, width = 4 * SIDE, round(staging.log_uniform(40, 260, rng))
    photo = leaf.read()[0].resize((width, length), Image.Resampling.BILINEAR)
    along = np.linspace(0, 1, 16)
    half = width / 2 * (0.95 - rng.uniform(0, 0.9) ** 2 * along**3 - 0.03 * rng.random(16))
    sides = [np.column_stack((width / 2 + way * half, length * along))[::way] for way in (1, -1)]
    mask = Image.new("L", photo.size, BACKGROUND)
    ImageDraw.Draw(mask).polygon(np.concatenate(sides).ravel().tolist(), SOUND)
    return photo, mask
