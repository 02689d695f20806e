"""One sick leaf among four, and a leaf that is small in the frame, with and without a closer look.

    python benchmarks/closer_look.py LIST [--model MODEL] [--split test] [--pictures 40]

The pictures are made of orchard leaves that the model gets surely right alone.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

from PIL import Image, ImageFilter

import leafsight
from leafsight.datasets.examples import in_split
from leafsight.datasets.reading import read_examples
from leafsight.diagnosis.loading import DEFAULT_MODEL
from leafsight.photos.decoding import decode
from leafsight.support.text import text_table
from leafsight.taxonomy.labels import is_healthy

SIDE = 256


def surely_right(model, examples, count):
    results = zip(examples, model.diagnose_many(e.path for e in examples), strict=True)
    right = (e for e, result in results if (result.status, result.label) == ("ok", e.label))
    return [
        decode(e.path, SIDE).resized((SIDE, SIDE))
        for _, e in zip(range(count), right, strict=False)
    ]


def mosaic(leaves, rng):
    picture = Image.new("RGB", (2 * SIDE, 2 * SIDE))
    for place, leaf in zip(rng.sample(range(4), 4), leaves, strict=True):
        picture.paste(leaf, (SIDE * (place % 2), SIDE * (place // 2)))
    return picture


def small_in_frame(leaf, rng):
    """At a third of the frame's side, on ground that is out of focus."""
    ground = Image.frombytes("L", (24, 24), bytes(rng.randrange(90, 170) for _ in range(24 * 24)))
    picture = ground.resize((3 * SIDE, 3 * SIDE)).filter(ImageFilter.BoxBlur(6)).convert("RGB")
    picture.paste(leaf, (rng.randrange(2 * SIDE), rng.randrange(2 * SIDE)))
    return picture


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--split", default="test")
    parser.add_argument("--pictures", type=int, default=40)
    arguments, rng = parser.parse_args(), random.Random(0)
    model, count = leafsight.load(arguments.model), arguments.pictures
    examples = in_split(read_examples(arguments.data), arguments.split)
    orchard = [example for example in examples if example.source == "plantpathology"]
    rng.shuffle(orchard)
    healthy = surely_right(model, [e for e in orchard if is_healthy(e.label)], count)
    sick = surely_right(model, [e for e in orchard if not is_healthy(e.label)], count)
    pictures = {
        "one sick among four": [mosaic([leaf, *rng.sample(healthy, 3)], rng) for leaf in sick],
        "four healthy": [mosaic(rng.sample(healthy, 4), rng) for _ in sick],
        "one sick, small": [small_in_frame(leaf, rng) for leaf in sick],
    }
    rows = [(f"of {len(sick)} pictures", "closer look", "sick", "healthy", "no leaf")]
    for closer in (False, True):
        thresholds = replace(model.info.thresholds, closer_look=closer)
        model.info = replace(model.info, thresholds=thresholds)
        for name, some in pictures.items():
            told = [
                r.doubt if r.doubt == "no_leaf" else r.health for r in model.diagnose_many(some)
            ]
            counts = (str(told.count(answer)) for answer in ("sick", "healthy", "no_leaf"))
            rows.append((name, "yes" if closer else "no", *counts))
    print(text_table(rows))


if __name__ == "__main__":
    main()
