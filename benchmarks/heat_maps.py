"""How often a model's hottest point lies on a lesion, beside two guesses that see nothing.

    python benchmarks/heat_maps.py lesion_boxes.csv [--model MODEL] [--split test]

The list has the columns path, split, left, top, right and bottom, with boxes from 0 to 1.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

import leafsight
from leafsight.diagnosis.loading import DEFAULT_MODEL
from leafsight.evaluation.tables import with_interval
from leafsight.support.intervals import wilson_interval

MARGIN = 0.03


def hit_rate(points: np.ndarray, boxes: list[list[float]]) -> float:
    corners = np.array(boxes)[:, None]
    inside = (corners[..., :2] - MARGIN <= points) & (points <= corners[..., 2:] + MARGIN)
    return float(inside.all(2).any(0).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boxes", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    boxes = defaultdict(list)
    with arguments.boxes.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["split"] == arguments.split:
                box = [float(row[edge]) for edge in ("left", "top", "right", "bottom")]
                boxes[arguments.boxes.parent / row["path"]].append(box)
    results = leafsight.load(arguments.model).diagnose_many(boxes, heat=True)
    anywhere = np.random.default_rng(0).random((10_000, 2))
    guesses = {
        "hottest point": [np.array([result.focus]) for result in results],
        "photo's centre": [np.array([[0.5, 0.5]])] * len(boxes),
        "random point": [anywhere] * len(boxes),
    }
    print(f"{len(boxes)} {arguments.split} photos; hits, with 95% intervals")
    for name, points in guesses.items():
        hits = sum(map(hit_rate, points, boxes.values()))
        print(f"{name:15} {with_interval(hits / len(boxes), wilson_interval(hits, len(boxes)))}")


if __name__ == "__main__":
    main()
