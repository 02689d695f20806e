"""What decoding a large JPEG at an eighth costs in accuracy, against decoding it whole.

    python benchmarks/scaled_decoding.py LIST [--model MODEL]

Validation photos are enlarged to eight times the network's input and given a sensor's grain. That
is the worst size: the decoder's block averages are then the input, with no filter after them.
"""

import argparse
import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops

import leafsight
from leafsight.datasets.examples import in_split
from leafsight.datasets.reading import read_examples
from leafsight.diagnosis.loading import DEFAULT_MODEL
from leafsight.photos.decoding import decode
from leafsight.support.iteration import map_in_order

GRAIN = 4


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    arguments = parser.parse_args()
    model, val = leafsight.load(arguments.model), in_split(read_examples(arguments.data), "val")
    side = 8 * model.info.framing.stretch
    noise = np.random.default_rng(0).normal(128, GRAIN, (side, side)).round().astype(np.uint8)
    grain = Image.fromarray(noise).convert("RGB")

    def both_ways(example):
        file, large = io.BytesIO(), decode(example.path, side).resized((side, side))
        ImageChops.add(large, grain, offset=-128).save(file, "JPEG", quality=90)
        with Image.open(file) as whole:  # An image that is already open is never scaled.
            return model.diagnose(whole), model.diagnose(file.getvalue())

    pairs = list(map_in_order(both_ways, val))
    for name, results in zip(("whole", "scaled"), zip(*pairs, strict=True), strict=True):
        right = np.array([r.label == e.label for r, e in zip(results, val, strict=True)])
        sure = np.array([result.status == "ok" for result in results])
        print(
            f"{name:7} top-1 {right.mean():.2%}, answered {sure.mean():.2%}, "
            f"right among those {right[sure].mean():.2%}"
        )
    print(f"Same label on {np.mean([a.label == b.label for a, b in pairs]):.2%} of {len(val)}.")


if __name__ == "__main__":
    main()
