"""leafsight and its peers, side by side in one run.

    python benchmarks/speed LARGE_JPEGS LIST --peers PYTHON [--rounds 5] [--only PART...]

LIST holds small labelled photos. PYTHON is that of another environment, which has timm, ultralytics
and onnxruntime.
"""

import argparse
import random
import tempfile
from pathlib import Path

from diagnosing import time_diagnosing
from networks_alone import time_networks
from training import time_training

from leafsight.datasets.reading import read_examples
from leafsight.photos.finding import photos_under

PARTS = ("networks", "diagnosing", "training")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("large", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", required=True)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    examples = read_examples(arguments.data)
    random.Random(0).shuffle(examples)
    with tempfile.TemporaryDirectory() as name:
        folder, peers, rounds = Path(name), arguments.peers, arguments.rounds
        if "networks" in arguments.only:
            time_networks()
        if "diagnosing" in arguments.only:
            large, small = list(photos_under(arguments.large)), [e.path for e in examples[:250]]
            time_diagnosing(large, small, folder, peers, rounds)
        if "training" in arguments.only:
            time_training(examples, folder, peers, rounds)


main()
