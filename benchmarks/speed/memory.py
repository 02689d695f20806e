"""Time and peak memory of a command as the data grows tenfold. Linux only.

    python benchmarks/speed/memory.py COMMAND PHOTOS [--count 5000] [-- OPTION...]

The data is JPEGs of random parts of the given photos, each a different one.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from processes import cost_of

from leafsight.photos.decoding import decode
from leafsight.photos.finding import photos_under


def fill(folder, sources, numbers):
    for number in numbers:
        rng = np.random.default_rng(number)
        left, top = rng.uniform(0, 90, 2)
        part = sources[number % len(sources)].rotate(rng.uniform(0, 360), Image.Resampling.NEAREST)
        file = folder / f"class{number % 5}" / f"{number}.jpg"
        file.parent.mkdir(parents=True, exist_ok=True)
        part.crop((left + 20, top + 20, left + 148, top + 148)).save(file)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=("diagnose", "audit", "train", "teach"))
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=5000)
    arguments, options = parser.parse_known_args()
    chosen = itertools.islice(photos_under(arguments.photos), 100)
    sources = [decode(path, 256).resized((256, 256)) for path in chosen]
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data")
        for had, count in itertools.pairwise((0, arguments.count, 10 * arguments.count)):
            fill(data, sources, range(had, count))
            out = ("--out", "out") * (arguments.command in ("train", "teach"))
            cost = cost_of(arguments.command, data, *(o for o in options if o != "--"), *out)
            print(f"{count:,} photos: {cost}", flush=True)


if __name__ == "__main__":
    main()
