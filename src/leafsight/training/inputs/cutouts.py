"""Cutting a leaf out of a lab photo, and putting it outdoors."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter
from scipy import ndimage

from leafsight.training.inputs.photo_changes import BILINEAR

_GRID = 64
_LEAST_PLAIN_BORDER = 0.55
_LEAF_SHARES = (0.08, 0.92)


def leaf_mask(photo: Image.Image) -> Image.Image | None:
    """Where the leaf is, if it lies on grey, white or black. None for any other photo."""
    red, green, blue = np.asarray(photo.resize((_GRID, _GRID), BILINEAR), np.float32).T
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
