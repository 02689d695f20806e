"""Print part of a CSV list, with absolute paths.

    python scripts/subset.py LIST... [--only NAME...] [--without NAME...] [--most N]

A name is a source, a crop, a label or a split. --most limits the training photos of each class
and source.
"""

import argparse
import math
import sys
from collections import Counter
from pathlib import Path

from leafsight.datasets.reading import read_examples
from leafsight.support.text import csv_line
from leafsight.taxonomy.labels import crop_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--without", nargs="+", default=[])
    parser.add_argument("--most", type=int, default=math.inf)
    arguments, taken = parser.parse_args(), Counter()
    sys.stdout.write(csv_line(("path", "label", "split", "source", "group")))
    for file in arguments.lists:
        for e in read_examples(file):
            names = {e.source, crop_of(e.label), e.label, e.split}
            if names.isdisjoint(arguments.without) and names & set(arguments.only or names):
                taken[e.label, e.source] += e.split == "train"
                if e.split != "train" or taken[e.label, e.source] <= arguments.most:
                    sys.stdout.write(csv_line((str(e.path), e.label, e.split, e.source, e.group)))


if __name__ == "__main__":
    main()
