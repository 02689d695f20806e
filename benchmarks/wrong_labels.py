"""Flip some labels, and count how many the audit finds.

python benchmarks/wrong_labels.py DATA [--share 0.03] [--seed 0]
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

from leafsight.auditing.checks import audit
from leafsight.datasets.reading import read_examples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--share", type=float, default=0.03)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    examples, rng = read_examples(arguments.data), random.Random(arguments.seed)
    labels, flipped = sorted({example.label for example in examples}), set()
    for row in rng.sample(range(len(examples)), round(arguments.share * len(examples))):
        other = rng.choice([label for label in labels if label != examples[row].label])
        examples[row] = replace(examples[row], label=other)
        flipped.add(str(examples[row].path))
    hits = [doubt.path in flipped for doubt in audit(examples).doubtful_labels]
    print(f"Flipped {len(flipped)} of {len(examples)} labels in {len(labels)} classes.")
    print(f"Listed {len(hits)}, with {sum(hits)} flipped ones among them.")
    print(f"Of the first {len(flipped)}, {sum(hits[: len(flipped)])} are flipped ones.")


if __name__ == "__main__":
    main()
