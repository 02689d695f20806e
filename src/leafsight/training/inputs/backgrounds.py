"""Moving lab leaves outdoors, so that a plain background says nothing about the class."""

import itertools

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter
from scipy import ndimage

from leafsight.datasets.examples import Example
from leafsight.support.iteration import grouped
from leafsight.taxonomy.labels import crop_of, is_healthy, is_no_leaf
from leafsight.training.inputs.augmentation import BILINEAR
from leafsight.training.inputs.corpus import Corpus

_GRID = 64
_LEAST_PLAIN_BORDER = 0.55
_LEAF_SHARES = (0.08, 0.92)
_PHOTOS_JUDGED = 64
_LAB_SHARE = 0.75
_TWIG_CHANCE = 0.3


def leaf_mask(photo: Image.Image, grid: int = _GRID) -> Image.Image | None:
    """Where the leaf is, if it lies on grey, white or black. None for any other photo."""
    red, green, blue = np.asarray(photo.resize((grid, grid), BILINEAR), np.float32).T
    # Green, yellow and brown all have less blue than the card has, in light and in shadow.
    tint = (np.maximum(green, 0.75 * red + 0.25 * green) - blue + 0.7 * (green - red).clip(0)).T
    tint /= (green.T + 60) / 180
    border = np.concatenate((tint[1], tint[-2], tint[:, 1], tint[:, -2]))
    card = float(np.quantile(border, 0.3))
    coloured_card = not -35 < card < 16
    if coloured_card or (border < card + 14).mean() < _LEAST_PLAIN_BORDER:
        return None
    tinted = np.pad(tint > card + 20, 2, "edge")
    regions, count = ndimage.label(ndimage.binary_closing(tinted, iterations=2)[2:-2, 2:-2])
    if not count:
        return None
    leaf = ndimage.binary_fill_holes(regions == 1 + np.bincount(regions.ravel())[1:].argmax())
    if not _LEAF_SHARES[0] < leaf.mean() < _LEAF_SHARES[1]:
        return None
    soft = Image.fromarray(leaf.astype(np.uint8) * 255).filter(ImageFilter.GaussianBlur(0.7))
    return soft.resize(photo.size, BILINEAR).point(lambda level: (level - 130) * 4)


def blade_mask(photo: Image.Image, rng: Generator) -> Image.Image:
    """For a leaf that fills the frame, as corn does: a strip through the middle."""
    margin = round(photo.width * rng.uniform(0.08, 0.22))
    mask = Image.new("L", photo.size)
    mask.paste(255, (margin, 0, photo.width - margin, photo.height))
    return mask


def outdoors(
    photo: Image.Image, mask: Image.Image, scene: Image.Image, rng: Generator, copies: int = 1
) -> Image.Image:
    """The leaf before a part of `scene` that is out of focus. Several copies make a twig."""
    side = photo.width
    part = rng.uniform(0.3, 0.8) * scene.width
    left, top = rng.random(2) * (scene.width - part)
    canvas = scene.resize(photo.size, BILINEAR, (left, top, left + part, top + part))
    canvas = canvas.filter(ImageFilter.BoxBlur(rng.uniform(0, 2.5)))
    leaf = photo.convert("RGBA")
    leaf.putalpha(mask)
    for behind in reversed(range(copies)):
        width = round(side * (rng.uniform(0.85, 1.15) if copies == 1 else rng.uniform(0.5, 0.9)))
        copy = leaf.resize((width, width), BILINEAR).rotate(rng.uniform(0, 360), BILINEAR)
        reach = side * (0.4 if behind else 0.1)
        x, y = ((side - width) / 2 + rng.uniform(-reach, reach, 2)).astype(int)
        canvas.paste(copy, (x, y), copy)
    return canvas


class BackgroundSwap:
    """Its scenes are training photos without lesions, from sources that are not a lab."""

    def __init__(self, corpus: Corpus) -> None:
        self._cache, train = corpus.cache, corpus.part("train")
        by_source = grouped(train, lambda example: example.source)
        self.labs = {source for source, part in by_source.items() if self._is_lab(part)}
        outside = [example for example in train if example.source not in self.labs]
        clean = [e for e in outside if is_healthy(e.label) or is_no_leaf(e.label)]
        self._scenes = list(grouped(clean, lambda example: example.source).values())
        healthy = [example for example in train if is_healthy(example.label)]
        self._neighbours = grouped(healthy, lambda e: (e.source, crop_of(e.label)))

    def move(self, photo: Image.Image, example: Example, rng: Generator) -> Image.Image:
        if not self._scenes or is_no_leaf(example.label):
            return photo
        mask = leaf_mask(photo)
        if mask is None and example.source not in self.labs:
            return photo
        scene = self._any_photo(self._scenes[rng.integers(len(self._scenes))], rng)
        copies = int(rng.integers(3, 6)) if rng.random() < _TWIG_CHANCE else 1
        return outdoors(photo, blade_mask(photo, rng) if mask is None else mask, scene, rng, copies)

    def zoom_out(self, photo: Image.Image, example: Example, rng: Generator) -> Image.Image:
        """The photo among healthy ones of its crop and source, so that one leaf must decide."""
        neighbours = self._neighbours.get((example.source, crop_of(example.label)))
        if not neighbours:
            return photo
        side = photo.width
        part = round(side * rng.uniform(0.5, 0.7))
        canvas = Image.new("RGB", photo.size)
        left, top = rng.integers(2, size=2) * (side - part)
        for x, y in itertools.product(
            (left - part, left, left + part), (top - part, top, top + part)
        ):
            if -part < min(x, y) and max(x, y) < side:
                tile = photo if (x, y) == (left, top) else self._any_photo(neighbours, rng)
                canvas.paste(tile.resize((part, part), BILINEAR), (x, y))
        return canvas

    def _any_photo(self, examples: list[Example], rng: Generator) -> Image.Image:
        return self._photo(examples[rng.integers(len(examples))])

    def _is_lab(self, examples: list[Example]) -> bool:
        judged = examples[:_PHOTOS_JUDGED]
        plain = sum(leaf_mask(self._photo(example)) is not None for example in judged)
        return plain >= _LAB_SHARE * len(judged)

    def _photo(self, example: Example) -> Image.Image:
        return Image.fromarray(self._cache.read([example.path])[0])
