"""The papers' two figures of photos: where networks look, and what augmentation does."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from leafsight.diagnosis.heatmaps import overlay, scaled_heat
from leafsight.errors import PhotoError, UsageError
from leafsight.evaluation.plots import label_text, new_figure, png_bytes
from leafsight.networks.cam import activation_maps
from leafsight.photos.decoding import read_photo, read_pixels
from leafsight.training.inputs.augmentation import AUGMENTATIONS
from leafsight.training.recipes import Recipe
from leafsight.training.run_folder import RunFolder

MOST_PHOTOS = 24
_COLUMNS = 4


def cam_figure(
    photos: Sequence[Path], runs: Sequence[Path], method: str, layers: Sequence[str]
) -> bytes:
    if len(photos) > MOST_PHOTOS:
        raise UsageError(f"One figure holds at most {MOST_PHOTOS} photos.")
    if len(layers) not in (0, 1, len(runs)):
        raise UsageError("Give --layer once for all runs, or once for each.")
    figure = new_figure(2.7 * (1 + len(runs)), 2.9 * len(photos) + 0.3)
    figure.suptitle(method)
    grid = figure.subplots(len(photos), 1 + len(runs), squeeze=False)
    for axes in grid.flat:
        axes.axis("off")
    pictures = []
    for path, axes in zip(photos, grid[:, 0], strict=True):
        try:
            pictures.append(read_photo(path, 448))
        except PhotoError as error:
            raise PhotoError(f"{path}: {error}") from error
        axes.imshow(pictures[-1])
        axes.set_title(label_text(path.name), fontsize=8)
    for column, run in enumerate(map(RunFolder, runs)):
        settings, network = run.read_settings(), run.best_network()
        layer, framing = layers[column % len(layers)] if layers else None, settings.recipe.framing
        for path, picture, axes in zip(photos, pictures, grid[:, 1 + column], strict=True):
            pixels = torch.tensor(read_pixels(path, framing))[None]
            logits, maps = activation_maps(network, pixels, method, layer)
            axes.imshow(overlay(picture, scaled_heat(maps[0].numpy()), framing))
            answer = label_text(settings.labels[int(logits.argmax())])
            axes.set_title(f"{settings.network} {layer or ''}\n{answer}", fontsize=8)
    return png_bytes(figure)


def augmentation_figure(photo: Path, recipe: Recipe, seed: int) -> bytes:
    try:
        original = Image.fromarray(read_pixels(photo, recipe.framing))
    except PhotoError as error:
        raise PhotoError(f"{photo}: {error}") from error
    augmentation, rng = AUGMENTATIONS[recipe.augmentation], np.random.default_rng(seed)
    panels = [("original", original)] + [
        (f"{change.__name__.replace('_', ' ')} (chance {chance:.0%})", change(original, rng))
        for change, chance in augmentation.transforms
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
