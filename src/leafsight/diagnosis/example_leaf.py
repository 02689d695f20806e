"""A drawn leaf, for trying leafsight without a photo."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

_SIDE = 640


def draw_leaf(seed: int = 0) -> Image.Image:
    """A toothed green leaf with orange spots."""
    rng = np.random.default_rng(seed)
    shade = (rng.uniform(0.6, 1.4, (7, 7, 1)) * (78, 96, 58)).astype(np.uint8)
    picture = Image.fromarray(shade).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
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
    for index in rng.integers(12, 58, 7):
        centre = (xs[index], middle + rng.uniform(-0.7, 0.7) * widths[index])
        radius = rng.uniform(9, 19)
        for share, colour in ((1, (206, 190, 62)), (0.7, (226, 138, 36)), (0.3, (150, 62, 28))):
            draw.circle(centre, radius * share, colour)
    return picture.filter(ImageFilter.GaussianBlur(1))
