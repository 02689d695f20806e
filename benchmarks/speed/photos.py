"""The inputs that are timed."""

import itertools
import random

import numpy as np
from PIL import Image

from leafsight.datasets.masks import read_mask_list
from leafsight.datasets.reading import read_examples
from leafsight.photos.finding import photos_under


class Photos:
    def __init__(self, lists, folder):
        self.lists, self.folder = lists, folder
        self.examples = read_examples(lists / "crops.csv")
        random.Random(0).shuffle(self.examples)
        self.phone = list(photos_under(lists / "large"))
        self.small = [self._as_jpeg(e.path, f"small{n}") for n, e in enumerate(self.examples[:250])]
        self.leaf = self._leaf_on_white()

    def linked(self, photos, count):
        """A folder of that many photos, which are these in turn."""
        folder = self.folder / f"{photos[0].stem}-{count}"
        if not folder.exists():
            folder.mkdir()
            for number, photo in enumerate(itertools.islice(itertools.cycle(photos), count)):
                (folder / f"{number}.jpg").symlink_to(photo)
        return folder

    def _as_jpeg(self, photo, name):
        with Image.open(photo) as image:
            image.convert("RGB").save(file := self.folder / f"{name}.jpg", quality=90)
        return file

    def _leaf_on_white(self):
        """A coffee leaf, enlarged to 12 megapixels with added grain."""
        with Image.open(read_mask_list(self.lists / "masks.csv")[20].example.path) as leaf:
            pixels = np.asarray(leaf.resize((4896, 2448), Image.Resampling.BICUBIC))
        grain = np.random.default_rng(0).integers(-6, 7, pixels.shape, np.int16)
        picture = Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))
        picture.save(file := self.folder / "leaf.jpg", quality=92)
        return file
