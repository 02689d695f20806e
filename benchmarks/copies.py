"""How many altered copies the search finds, and how many different photos it takes for copies.

python benchmarks/copies.py DATA [--photos 3000] [--copies 100]
"""

import argparse
import hashlib
import io
import random
from collections import Counter
from pathlib import Path

from PIL import Image, ImageEnhance, ImageOps

from leafsight.datasets.copies import originals
from leafsight.datasets.identity import PhotoId, packed_code, thumbnail
from leafsight.datasets.reading import read_examples
from leafsight.datasets.seen import SeenPhotos
from leafsight.photos.decoding import Framing, read_pixels


def as_jpeg(image, quality=90):
    content = io.BytesIO()
    image.save(content, "JPEG", quality=quality)
    return content.getvalue()


def brighter(image, factor):
    return ImageEnhance.Brightness(image).enhance(factor)


CHANGES = {
    "half size": lambda image: as_jpeg(image.reduce(2)),
    "JPEG quality 30": lambda image: as_jpeg(image, 30),
    "mirrored": lambda image: as_jpeg(ImageOps.mirror(image)),
    "turned 90°": lambda image: as_jpeg(image.rotate(90, expand=True)),
    "20% brighter": lambda image: as_jpeg(brighter(image, 1.2)),
    "50% brighter": lambda image: as_jpeg(brighter(image, 1.5)),
    "all at once": lambda image: as_jpeg(
        brighter(ImageOps.mirror(image.reduce(2)), 1.25).rotate(90, expand=True), 60
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--photos", type=int, default=3000)
    parser.add_argument("--copies", type=int, default=100)
    arguments = parser.parse_args()
    paths = [example.path for example in read_examples(arguments.data)]
    paths = random.Random(0).sample(paths, min(arguments.photos, len(paths)))
    small = {path: thumbnail(read_pixels(path, Framing())) for path in paths}
    copied = {name: paths[n :: len(CHANGES)][: arguments.copies] for n, name in enumerate(CHANGES)}
    for name, change in CHANGES.items():
        for path in copied[name]:
            with Image.open(path) as photo:
                small[path / name] = thumbnail(read_pixels(change(photo.convert("RGB")), Framing()))
    ids = {
        path: PhotoId(hashlib.sha256(bytes(path)).digest(), packed_code(small[path]))
        for path in small
    }
    found = originals(ids, small.__getitem__)
    for name, part in copied.items():
        print(f"{name:16} {sum(found[p] == found[p / name] for p in part)} of {len(part)} found")
    shared = Counter(found[path] for path in paths)
    print(f"{sum(n for n in shared.values() if n > 1)} of {len(paths)} originals taken for copies")
    # A model file keeps only the codes, without the thumbnails.
    learned, new = paths[::2], paths[1::2]
    seen = SeenPhotos.of(("train", ids[path]) for path in learned)
    for name, part in copied.items():
        splits = seen.splits_of([ids[path / name] for path in set(part) & set(learned)])
        print(f"{name:16} {splits.count('train')} of {len(splits)} known again by a model")
    mistaken = seen.splits_of([ids[path] for path in new]).count("train")
    print(f"{mistaken} of {len(new)} new photos taken for seen")


if __name__ == "__main__":
    main()
