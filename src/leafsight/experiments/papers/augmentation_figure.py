"""The papers' figure of augmentation: each change alone, then samples as training draws them."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from leafsight.errors import PhotoError
from leafsight.evaluation.figures import new_figure, png_bytes
from leafsight.photos.decoding import read_pixels
from leafsight.training.inputs.augmentation import AUGMENTATIONS
from leafsight.training.recipes import Recipe

_COLUMNS = 4


def augmentation_figure(photo: Path, recipe: Recipe, seed: int) -> bytes:
    try:
        original = Image.fromarray(read_pixels(photo, recipe.framing))
    except PhotoError as error:
        raise PhotoError(f"{photo}: {error}") from error
    augmentation, rng = AUGMENTATIONS[recipe.augmentation], np.random.default_rng(seed)
    panels = [("original", original)] + [
        (f"{change.__name__.replace('_', ' ')} (chance {chance:.0%})", change(original, rng))
        for change, chance in augmentation.changes
    ]
    rows = math.ceil(len(panels) / _COLUMNS) + 1
    while len(panels) < rows * _COLUMNS:
        panels.append(("a training sample", augmentation(original, recipe.framing.size, rng)))
    figure = new_figure(2.3 * _COLUMNS, 2.5 * rows + 0.3)
    figure.suptitle(f"Recipe {recipe.name}")
    for axes, (title, picture) in zip(figure.subplots(rows, _COLUMNS).flat, panels, strict=True):
        axes.imshow(picture)
        axes.set_title(title, fontsize=9)
        axes.axis("off")
    return png_bytes(figure)
