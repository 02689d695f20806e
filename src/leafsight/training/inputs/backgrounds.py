"""Moving lab leaves outdoors, so that a plain background says nothing about the class."""

import functools

from numpy.random import Generator
from PIL import Image

from leafsight.datasets.examples import Example
from leafsight.support.grouping import grouped
from leafsight.taxonomy.labels import is_healthy, is_no_leaf
from leafsight.training.inputs.corpus import Corpus
from leafsight.training.inputs.cutouts import blade_mask, leaf_mask, outdoors

_PHOTOS_JUDGED = 64
_LAB_SHARE = 0.75
_TWIG_CHANCE = 0.3


class Scenery:
    """Its scenes are training photos without lesions, from sources that are not a lab."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def move(self, photo: Image.Image, example: Example, rng: Generator) -> Image.Image:
        if not self._scenes or is_no_leaf(example.label):
            return photo
        mask = leaf_mask(photo)
        if mask is None and example.source not in self._labs:
            return photo
        scenes = self._scenes[rng.integers(len(self._scenes))]
        scene = self._photo(scenes[rng.integers(len(scenes))])
        copies = int(rng.integers(3, 6)) if rng.random() < _TWIG_CHANCE else 1
        return outdoors(photo, mask or blade_mask(photo, rng), scene, rng, copies)

    @functools.cached_property
    def _labs(self) -> set[str]:
        labs = set()
        for source, examples in grouped(self._corpus.part("train"), lambda e: e.source).items():
            judged = examples[:_PHOTOS_JUDGED]
            plain = sum(leaf_mask(self._photo(example)) is not None for example in judged)
            if plain >= _LAB_SHARE * len(judged):
                labs.add(source)
        return labs

    @functools.cached_property
    def _scenes(self) -> list[list[Example]]:
        outside = [e for e in self._corpus.part("train") if e.source not in self._labs]
        clean = [e for e in outside if is_healthy(e.label) or is_no_leaf(e.label)]
        return list(grouped(clean, lambda e: e.source).values())

    def _photo(self, example: Example) -> Image.Image:
        return Image.fromarray(self._corpus.pixels([example])[0])
