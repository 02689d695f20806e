"""Heat maps, laid on the upright photo."""

import hashlib
import io
import os
from pathlib import Path

import numpy as np
from PIL import Image

from leafsight.diagnosis.results import Floats
from leafsight.photos.decoding import Framing
from leafsight.support.files import HEATMAP_SUFFIX, MAKER_MARK

_FOCUS_GRID = 224
_RAMP_STOPS = (0.0, 0.25, 0.6, 1.0)
# Violet to yellow, by channel and then opacity: unlike any leaf, and brighter where hotter.
_RAMP = ((60, 110, 235, 255), (0, 20, 40, 240), (140, 190, 130, 60), (0, 40, 140, 185))
RAMP_COLOURS = np.stack(
    [np.interp(np.linspace(0, 1, 256), _RAMP_STOPS, channel) for channel in _RAMP], axis=1
).astype(np.uint8)


def scaled_heat(activation: Floats) -> Floats:
    """As in Grad-CAM: only evidence for the class, with the strongest at 1."""
    if activation.max() <= 0:  # No place speaks for it, so show those least against it.
        activation = activation - activation.min()
    return np.asarray(np.maximum(activation, 0) / max(float(activation.max()), 1e-12), np.float32)


def hottest_point(heat: Floats, framing: Framing) -> tuple[float, float]:
    """From 0 to 1 across and down the upright photo."""
    fine = _on_photo(heat, framing, (_FOCUS_GRID, _FOCUS_GRID))
    row, column = divmod(int(fine.argmax()), _FOCUS_GRID)
    return round((column + 0.5) / _FOCUS_GRID, 4), round((row + 0.5) / _FOCUS_GRID, 4)


def overlay(photo: Image.Image, heat: Floats, framing: Framing) -> Image.Image:
    levels = (_on_photo(heat, framing, photo.size).clip(0, 1) * 255).astype(np.uint8)
    glow = Image.fromarray(RAMP_COLOURS[levels])
    return Image.alpha_composite(photo.convert("RGBA"), glow).convert("RGB")


def jpeg_bytes(picture: Image.Image) -> bytes:
    content = io.BytesIO()
    picture.save(content, "JPEG", quality=85, comment=MAKER_MARK)
    return content.getvalue()


def heatmap_name(photo: str) -> str:
    """Photos of one name in different folders get different files."""
    place = hashlib.sha256(os.fsencode(os.path.abspath(photo))).hexdigest()[:10]
    return f"{Path(photo).stem[:50]}-{place}{HEATMAP_SUFFIX}"


def _on_photo(heat: Floats, framing: Framing, size: tuple[int, int]) -> Floats:
    """The network saw the middle of the photo only, where the framing crops."""
    width, height = (max(round(edge * framing.size / framing.stretch), 1) for edge in size)
    canvas = Image.new("F", size)
    seen = Image.fromarray(heat).resize((width, height), Image.Resampling.BICUBIC)
    canvas.paste(seen, ((size[0] - width) // 2, (size[1] - height) // 2))
    return np.asarray(canvas)
