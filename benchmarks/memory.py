"""Time and peak memory of a command as the data grows tenfold. Linux only.

    python benchmarks/memory.py diagnose|audit|train|teach PHOTOS [--count 5000] [-- OPTION...]

The data is JPEGs of random parts of the given photos, each a different one.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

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
            command = [sys.executable, "-m", "leafsight", arguments.command, data]
            command += [option for option in options if option != "--"]
            command += ["--out", f"{folder}/run{count}"] * (arguments.command in ("train", "teach"))
            started = time.perf_counter()
            process = subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"{arguments.command} failed.")
            seconds = time.perf_counter() - started
            print(f"{count:,} photos: {seconds:.0f} s, {usage.ru_maxrss / 1024:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
