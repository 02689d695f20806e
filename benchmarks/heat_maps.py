"""How often a model's hottest point lies on a lesion, beside two guesses that see nothing.

    python benchmarks/heat_maps.py lesion_boxes.csv [--model MODEL] [--split test]
    python benchmarks/heat_maps.py lesion_boxes.csv --run RUN --run RUN [--layer NAME]

With --run, the maps are XGrad-CAM's, and each later run is compared with the first, photo by photo.
The list has the columns path, split, left, top, right and bottom, with boxes from 0 to 1.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

import leafsight
from leafsight.diagnosis.heatmaps import hottest_point, scaled_heat
from leafsight.diagnosis.loading import DEFAULT_MODEL
from leafsight.evaluation.tables import with_interval
from leafsight.networks.cam import activation_maps
from leafsight.photos.decoding import read_pixels
from leafsight.support.intervals import wilson_interval
from leafsight.training.run_folder import RunFolder

MARGIN = 0.03


def hit_rate(points: np.ndarray, boxes: list[list[float]]) -> float:
    corners = np.array(boxes)[:, None]
    inside = (corners[..., :2] - MARGIN <= points) & (points <= corners[..., 2:] + MARGIN)
    return float(inside.all(2).any(0).mean())


def model_points(model, paths):
    return [np.array([r.focus]) for r in leafsight.load(model).diagnose_many(paths, heat=True)]


def xgrad_cam_points(run, layer, paths):
    network, framing = run.best_network(), run.read_settings().recipe.framing
    photos = (torch.tensor(read_pixels(path, framing))[None] for path in paths)
    maps = (activation_maps(network, pixels, "xgrad-cam", layer)[1][0] for pixels in photos)
    return [np.array([hottest_point(scaled_heat(heat.numpy()), framing)]) for heat in maps]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boxes", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--run", type=Path, action="append", default=[])
    parser.add_argument("--layer")
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    boxes = defaultdict(list)
    with arguments.boxes.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["split"] == arguments.split:
                box = [float(row[edge]) for edge in ("left", "top", "right", "bottom")]
                boxes[arguments.boxes.parent / row["path"]].append(box)
    runs = {r.name: xgrad_cam_points(RunFolder(r), arguments.layer, boxes) for r in arguments.run}
    guesses = {
        **(runs or {arguments.model: model_points(arguments.model, boxes)}),
        "photo's centre": [np.array([[0.5, 0.5]])] * len(boxes),
        "random point": [np.random.default_rng(0).random((10_000, 2))] * len(boxes),
    }
    hits = {name: np.array([*map(hit_rate, own, boxes.values())]) for name, own in guesses.items()}
    print(f"{len(boxes)} {arguments.split} photos; hits, with 95% intervals")
    for name, own in hits.items():
        print(f"{name:26} {with_interval(own.mean(), wilson_interval(own.sum(), len(own)))}")
    first, *later = runs or [None]
    for name in later:
        gains = hits[name] - hits[first]
        print(f"Only {name} hits on {(gains > 0).sum()}, and only {first} on {(gains < 0).sum()}.")


if __name__ == "__main__":
    main()
