"""The papers' figure of where two networks look: a row for each photo, a column for each run."""

from collections.abc import Sequence
from pathlib import Path

import torch

from leafsight.diagnosis.heatmaps import overlay, scaled_heat
from leafsight.errors import PhotoError, UsageError
from leafsight.evaluation.figures import label_text, new_figure, png_bytes
from leafsight.networks.cam import activation_maps
from leafsight.photos.decoding import read_photo, read_pixels
from leafsight.training.run_folder import RunFolder

MOST_PHOTOS = 24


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
