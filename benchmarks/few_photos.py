"""What a model that `train` makes from 15 photos a class answers to, over several draws.

    python benchmarks/few_photos.py FOLDER_OF_LISTS SOURCE [--split train] [--draws 5]

The photos are drawn from one split, and the model is scored on the source's other `test` photos.
If the bundled model learned from the drawn ones, `train` starts from ImageNet weights.
"""

import argparse
import random
import tempfile
from pathlib import Path
from statistics import fmean

import leafsight
from leafsight.datasets.examples import in_split
from leafsight.datasets.reading import read_examples
from leafsight.support.iteration import grouped
from leafsight.support.text import csv_line, percent, text_table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path)
    parser.add_argument("source")
    parser.add_argument("--split", default="train")
    parser.add_argument("--draws", type=int, default=5)
    arguments = parser.parse_args()
    world, unknown = (
        read_examples(arguments.lists / f"{n}.csv") for n in ("world", "world_unknown")
    )
    test = grouped(in_split(world, "test"), lambda example: example.source)
    scenes = [e for e in unknown if e.source == "background" and e.split != "train"]
    rows = [("answered", "its own crop", f"{len(scenes)} without a leaf", "80 apple leaves")]
    pool = [e for e in in_split(world, arguments.split) if e.source == arguments.source]
    for seed in range(arguments.draws):
        shuffled = random.Random(seed).sample(pool, len(pool))
        own = [e for part in grouped(shuffled, lambda e: e.label).values() for e in part[:15]]
        with tempfile.TemporaryDirectory() as folder:
            listed = [("path", "label"), *((example.path, example.label) for example in own)]
            (data := Path(folder, "own.csv")).write_text("".join(map(csv_line, listed)))
            model = leafsight.load(leafsight.train(data, Path(folder, "run"), seed=seed))
        rest = [example for example in test[arguments.source] if example not in own]
        parts = rest, scenes, test["plantpathology"][::9][:80]
        results = (model.diagnose_many(example.path for example in part) for part in parts)
        rows.append(
            (f"draw {seed}", *(percent(fmean(r.status == "ok" for r in part)) for part in results))
        )
    print(text_table(rows))


if __name__ == "__main__":
    main()
