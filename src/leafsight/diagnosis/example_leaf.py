"""A drawn leaf, for trying leafsight without a photo."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

_SIDE = 640
_SMOOTH = Image.Resampling.BICUBIC
_TEXTURE = ((5, 0.12), (24, 0.05), (90, 0.05), (260, 0.055))  # Cells along a side, and strength.


def draw_leaf(seed: int = 0) -> Image.Image:
    """A toothed green leaf with orange spots."""
    rng = np.random.default_rng(seed)
    shade = (rng.uniform(0.6, 1.4, (7, 7, 1)) * (78, 96, 58)).astype(np.uint8)
    picture = Image.fromarray(shade).resize((_SIDE, _SIDE), _SMOOTH)
    draw = ImageDraw.Draw(picture)
    along = np.linspace(0, 1, 73)
    xs, middle = 70 + 520 * along, _SIDE / 2
    widths = 185 * np.sin(np.pi * along**0.8) * (1 + 0.04 * (np.arange(len(along)) % 2))
    outline = [*zip(xs, middle - widths, strict=True), *zip(xs, middle + widths, strict=True)]
    draw.polygon(outline[: len(xs)] + outline[: len(xs) - 1 : -1], (104, 158, 78), (60, 104, 48), 3)
    draw.line((15, middle, 585, middle), (176, 204, 132), 6)
    for start in range(4, 56, 9):
        for side in (-1, 1):
            tip = (xs[start + 12], middle + side * 0.9 * widths[start + 12])
            draw.line((xs[start], middle, *tip), (150, 188, 112), 3)
    for index in rng.integers(12, 58, 14):
        centre = (xs[index], middle + rng.uniform(-0.7, 0.7) * widths[index])
        radius = rng.uniform(6, 13)
        for share, colour in ((1, (190, 190, 70)), (0.75, (232, 180, 50)), (0.4, (222, 120, 36))):
            draw.circle(centre, radius * share, colour)
    # Light, shade and grain, without which it is unlike any photo.
    noise = (rng.normal(0, spread, (cells, cells)).astype(np.float32) for cells, spread in _TEXTURE)
    light = sum(np.asarray(Image.fromarray(n).resize(picture.size, _SMOOTH)) for n in noise)
    pixels = np.asarray(picture.filter(ImageFilter.GaussianBlur(1.5))) * np.exp(light)[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
