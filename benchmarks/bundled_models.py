"""The bundled models side by side, and beside another release of leafsight. Two minutes.

    python benchmarks/bundled_models.py LARGE_JPEGS [--earlier SRC] [--rounds 3]

SRC is the src folder of another release. Its own `crops` and `lite20` are timed too.
"""

import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from speed.rounds import compare, output_of

from leafsight.diagnosis.loading import bundled_names
from leafsight.photos.finding import photos_under

MAIN = "import sys; sys.path.insert(0, {!r}); from leafsight.__main__ import main; main()"
SOURCE = Path(__file__).parent.parent / "src"


def seconds(source, model, photos):
    started = time.perf_counter()
    output_of(sys.executable, "-c", MAIN.format(str(source)), "diagnose", "--model", model, photos)
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("large", type=Path)
    parser.add_argument("--earlier", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    programs = {name: (SOURCE, name) for name in bundled_names()}
    if arguments.earlier:
        programs |= {f"{name}, earlier": (arguments.earlier, name) for name in ("crops", "lite20")}
    large = list(photos_under(arguments.large.resolve()))
    for count, rounds in ((1, 3 * arguments.rounds), (60, arguments.rounds)):
        with tempfile.TemporaryDirectory() as folder:
            for number in range(count):
                Path(folder, f"{number}.jpg").symlink_to(large[number % len(large)])
            measures = {name: partial(seconds, *how, folder) for name, how in programs.items()}
            compare(f"{count} phone photos, seconds", measures, rounds, ["crops-small"])


if __name__ == "__main__":
    main()
