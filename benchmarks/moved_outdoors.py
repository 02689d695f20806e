"""The classes that have lab photos only, as they are and moved before outdoor scenes.

    python benchmarks/moved_outdoors.py crops.csv [--model MODEL] [--split test]

The scenes are healthy field photos of the same split, so training saw neither leaf nor scene.
"""

import argparse
from pathlib import Path

import numpy as np

import leafsight
from leafsight.datasets.examples import in_split
from leafsight.datasets.reading import read_examples
from leafsight.diagnosis.loading import DEFAULT_MODEL
from leafsight.photos.decoding import read_photo
from leafsight.support.text import text_table
from leafsight.taxonomy.labels import is_healthy
from leafsight.training.inputs.backgrounds import blade_mask, leaf_mask, outdoors

LAB, FIELDS = "plantvillage", ("plantpathology", "plantdoc")
SCENES_A_LEAF = 3


def counts(results, label):
    sure = [result.label for result in results if result.status == "ok"]
    right = sum(result.label == label for result in results)
    wrong = [named for named in sure if named != label]
    figures = (right, len(sure), len(wrong), sum(not is_healthy(named) for named in wrong))
    return [str(figure) for figure in (len(results), *figures)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    model, examples = leafsight.load(arguments.model), read_examples(arguments.data)
    lab_only = {e.label for e in examples} - {e.label for e in examples if e.source != LAB}
    held_out, rng = in_split(examples, arguments.split), np.random.default_rng(0)
    scenes = [e.path for e in held_out if e.source in FIELDS and is_healthy(e.label)]

    def moved(photo):
        scene = read_photo(scenes[rng.integers(len(scenes))], 256, square=True)
        return outdoors(photo, leaf_mask(photo) or blade_mask(photo, rng), scene, rng)

    rows = [("class", "place", "photos", "top-1", "sure", "sure and wrong", "as a disease")]
    for label in sorted(lab_only):
        photos = [read_photo(e.path, 256, square=True) for e in held_out if e.label == label]
        for place, shown in (("lab", photos), ("outdoors", map(moved, photos * SCENES_A_LEAF))):
            rows.append((label, place, *counts(list(model.diagnose_many(shown)), label)))
    print(text_table(rows))


if __name__ == "__main__":
    main()
