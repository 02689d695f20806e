"""The named sets of changes that recipes train with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from PIL import Image

from leafsight.training.inputs.photo_changes import (
    BILINEAR,
    affine,
    colour_jitter,
    daylight,
    fog,
    gaussian_blur,
    horizontal_flip,
    jpeg,
    low_resolution,
    quarter_turn,
    rain,
    rotation,
    sensor_noise,
    sharpness,
    vertical_flip,
)

Change: TypeAlias = Callable[[Image.Image, Generator], Image.Image]


@dataclass(frozen=True)
class Augmentation:
    changes: tuple[tuple[Change, float], ...] = ()  # Each with its chance.
    shortest_crop: float = 1.0  # As a share of the side.
    # For sources where a photo shows its disease all over, so that any part keeps the label.
    shortest_crop_of: Mapping[str, float] = field(default_factory=dict)
    outdoors: float = 0.0  # The chance that a lab leaf gets an outdoor background.

    def for_source(self, source: str) -> "Augmentation":
        return replace(self, shortest_crop=self.shortest_crop_of.get(source, self.shortest_crop))

    def __call__(self, image: Image.Image, size: int, rng: Generator) -> Image.Image:
        sides = rng.uniform(self.shortest_crop, 1, 2) * image.size
        corner = rng.random(2) * (image.size - sides)
        right, bottom = np.minimum(corner + sides, image.size)
        image = image.resize((size, size), BILINEAR, (corner[0], corner[1], right, bottom))
        for change, chance in self.changes:
            if rng.random() < chance:
                image = change(image, rng)
        return image


_FLIPS = ((horizontal_flip, 0.5), (vertical_flip, 0.5))
_TURNS = (*_FLIPS, (quarter_turn, 0.5))
AUGMENTATIONS = {
    "none": Augmentation(),
    "light": Augmentation((*_TURNS, (colour_jitter, 0.6), (sharpness, 0.4)), shortest_crop=0.8),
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
    "model-lite-paper": Augmentation(
        (*_FLIPS, (rotation, 0.3), (affine, 0.3), (colour_jitter, 0.5), (rain, 0.1), (fog, 0.1))
    ),
    "resnet-paper": Augmentation(((rotation, 0.5), (colour_jitter, 0.5), (gaussian_blur, 0.3))),
}
