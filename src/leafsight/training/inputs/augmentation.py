"""Random transforms of a training photo, and the named sets of them that recipes use."""

import io
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

BILINEAR = Image.Resampling.BILINEAR
_RGB_TO_YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]])
_YIQ_TO_RGB = np.linalg.inv(_RGB_TO_YIQ)
_MID_GREY = (124, 116, 104)
Transform: TypeAlias = Callable[[Image.Image, Generator], Image.Image]


def horizontal_flip(image: Image.Image, _: Generator) -> Image.Image:
    return image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)


def vertical_flip(image: Image.Image, _: Generator) -> Image.Image:
    return image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)


def quarter_turn(image: Image.Image, _: Generator) -> Image.Image:
    return image.transpose(Image.Transpose.ROTATE_90)


def rotation(image: Image.Image, rng: Generator) -> Image.Image:
    return image.rotate(rng.uniform(-30, 30), BILINEAR, fillcolor=_MID_GREY)


def affine(image: Image.Image, rng: Generator) -> Image.Image:
    shear = np.tan(np.radians(rng.uniform(-10, 10, 2)))
    matrix = np.array([[1, shear[0]], [shear[1], 1]]) * rng.uniform(0.9, 1.1)
    centre = np.array(image.size) / 2
    offset = centre * (1 + rng.uniform(-0.2, 0.2, 2)) - matrix @ centre
    terms = np.column_stack((matrix, offset)).ravel().tolist()
    return image.transform(image.size, Image.Transform.AFFINE, terms, BILINEAR, fillcolor=_MID_GREY)


def colour_jitter(image: Image.Image, rng: Generator) -> Image.Image:
    """Brightness, contrast, saturation and hue, as one matrix and so one pass."""
    brightness, contrast, saturation = rng.uniform(0.8, 1.2, 3)
    hue = math.radians(rng.uniform(-6, 6))
    cos, sin = saturation * math.cos(hue), saturation * math.sin(hue)
    recolour = _YIQ_TO_RGB @ np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]) @ _RGB_TO_YIQ
    offset = np.full(3, brightness * (1 - contrast) * _MID_GREY[1])
    matrix = np.column_stack((brightness * contrast * recolour, offset))
    return image.convert("RGB", tuple(matrix.ravel()))


def gaussian_blur(image: Image.Image, rng: Generator) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(rng.uniform(0.1, 1.5)))


def sharpness(image: Image.Image, rng: Generator) -> Image.Image:
    """Softer or crisper, as another camera or codec would have left it."""
    side = -rng.uniform(-0.15, 0.3)
    return image.filter(
        ImageFilter.Kernel((3, 3), (0, side, 0, side, 1 - 4 * side, side, 0, side, 0))
    )


def daylight(image: Image.Image, rng: Generator) -> Image.Image:
    """Exposure, tone curve and white balance, from deep shade to noon."""
    gains = np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.05, (3, 1)))
    curves = gains * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.15))
    return image.point((255 * curves.clip(0, 1)).round().astype(int).ravel().tolist())


def low_resolution(image: Image.Image, rng: Generator) -> Image.Image:
    side = round(image.width * rng.uniform(0.45, 0.9))
    return image.resize((side, side), BILINEAR).resize(image.size, BILINEAR)


def sensor_noise(image: Image.Image, rng: Generator) -> Image.Image:
    """The fine grain that a sharp original has, and a recompressed training photo has lost."""
    grain = rng.standard_normal((image.height, image.width, 1), np.float32) * rng.uniform(1, 6)
    return Image.fromarray((np.asarray(image) + grain).clip(0, 255).astype(np.uint8))


def jpeg(image: Image.Image, rng: Generator) -> Image.Image:
    content = io.BytesIO()
    image.save(content, "JPEG", quality=int(rng.integers(35, 95)))
    return Image.open(content).convert("RGB")


def rain(image: Image.Image, rng: Generator) -> Image.Image:
    streaks = Image.new("L", image.size)
    draw = ImageDraw.Draw(streaks)
    length = image.height * rng.uniform(0.04, 0.09)
    slant = length * rng.uniform(-0.4, 0.4)
    for x, y, strength in rng.random((rng.integers(60, 160), 3)) * (*image.size, 110):
        draw.line((x, y, x + slant, y + length), fill=40 + int(strength))
    return Image.composite(Image.new("RGB", image.size, (215, 220, 228)), image, streaks)


def fog(image: Image.Image, rng: Generator) -> Image.Image:
    """Atmospheric scattering: pale light mixed in by a depth that varies smoothly."""
    depth = rng.uniform(0.15, 0.5) * rng.uniform(0.5, 1.5, (4, 4))
    opacity = Image.fromarray((255 * (1 - np.exp(-depth))).astype(np.uint8))
    haze = Image.new("RGB", image.size, (225, 228, 232))
    return Image.composite(haze, image, opacity.resize(image.size, BILINEAR))


@dataclass(frozen=True)
class Augmentation:
    transforms: tuple[tuple[Transform, float], ...] = ()  # Each with its chance.
    shortest_crop: float = 1.0  # As a share of the side.
    # For sources where a photo shows its disease all over, so that any part keeps the label.
    shortest_crop_of: Mapping[str, float] = field(default_factory=dict)
    outdoors: float = 0.0  # The chance that a lab leaf gets an outdoor background.
    zoom_out: float = 0.0  # The chance that the photo shrinks, among healthy leaves.

    def for_source(self, source: str) -> "Augmentation":
        return replace(self, shortest_crop=self.shortest_crop_of.get(source, self.shortest_crop))

    def __call__(self, image: Image.Image, size: int, rng: Generator) -> Image.Image:
        sides = rng.uniform(self.shortest_crop, 1, 2) * image.size
        corner = rng.random(2) * (image.size - sides)
        right, bottom = np.minimum(corner + sides, image.size)
        image = image.resize((size, size), BILINEAR, (corner[0], corner[1], right, bottom))
        for transform, chance in self.transforms:
            if rng.random() < chance:
                image = transform(image, rng)
        return image


_FLIPS = ((horizontal_flip, 0.5), (vertical_flip, 0.5))
_TURNS = (*_FLIPS, (quarter_turn, 0.5))
AUGMENTATIONS = {
    "none": Augmentation(),
    "light": Augmentation((*_TURNS, (colour_jitter, 0.6), (sharpness, 0.4)), shortest_crop=0.8),
    "field": Augmentation(
        (
            *_TURNS,
            (colour_jitter, 0.8),
            (daylight, 0.5),
            (low_resolution, 0.05),
            (sharpness, 0.5),
            (sensor_noise, 0.2),
            (jpeg, 0.2),
        ),
        shortest_crop=0.7,
        shortest_crop_of={"plantdoc": 0.5},
        outdoors=0.5,
        zoom_out=0.15,
    ),
    "model-lite-paper": Augmentation(
        (*_FLIPS, (rotation, 0.3), (affine, 0.3), (colour_jitter, 0.5), (rain, 0.1), (fog, 0.1))
    ),
    "resnet-paper": Augmentation(((rotation, 0.5), (colour_jitter, 0.5), (gaussian_blur, 0.3))),
    # No recipe has these two, but stopped runs of format 3 name them.
    "outdoors": Augmentation(
        (
            *_TURNS,
            (colour_jitter, 0.5),
            (daylight, 0.5),
            (low_resolution, 0.1),
            (sharpness, 0.5),
            (sensor_noise, 0.25),
            (jpeg, 0.25),
        ),
        shortest_crop=0.75,
        shortest_crop_of={"plantdoc": 0.45},
        outdoors=0.6,
    ),
    "outdoors-mild": Augmentation(
        (*_TURNS, (daylight, 0.3), (sharpness, 0.3), (sensor_noise, 0.1), (jpeg, 0.1)),
        shortest_crop=0.9,
        shortest_crop_of={"plantdoc": 0.55},
        outdoors=0.4,
    ),
}
