"""What a model says of the crops and conditions in a list that it never learned.

python benchmarks/left_out.py LIST --model MODEL [--split test]
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import leafsight
from leafsight.datasets.examples import in_split
from leafsight.datasets.reading import read_examples
from leafsight.support.text import percent, text_table
from leafsight.taxonomy.labels import crop_of, is_healthy

ANSWERS = ("unsure", "another disease", "healthy")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    model, tallies = leafsight.load(arguments.model), defaultdict(Counter)
    examples = in_split(read_examples(arguments.data), arguments.split)
    unseen = [example for example in examples if example.label not in model.labels]
    for example, result in zip(unseen, model.diagnose_many(e.path for e in unseen), strict=True):
        answer = ANSWERS[0 if result.status != "ok" else 1 + is_healthy(result.label)]
        if crop_of(example.label) in model.crops:
            kind, part = "conditions", example.label
        else:
            kind, part = "crops", example.source
        tallies[kind, "all"][answer] += 1
        tallies[kind, part][answer] += 1
    rows = [
        (*key, str(tally.total()), *(percent(tally[answer] / tally.total()) for answer in ANSWERS))
        for key, tally in sorted(tallies.items())
    ]
    print(text_table([("unseen", "", "photos", *ANSWERS), *rows]))


if __name__ == "__main__":
    main()
