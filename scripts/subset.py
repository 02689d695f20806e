"""Print part of a CSV list, with absolute paths.

    python scripts/subset.py LIST... [--only NAME...] [--without NAME...] [--most [NAME=]N...]
        [--most-val N]

A name is a source, a crop, a label or a split. --most limits the training photos of each class
and source, in general or for one name. --most-val limits the validation photos likewise.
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
    parser.add_argument("--most", nargs="+", default=[])
    parser.add_argument("--most-val", type=int, default=math.inf)
    arguments, taken = parser.parse_args(), Counter()
    limits = {name: int(most) for name, _, most in (m.rpartition("=") for m in arguments.most)}
    sys.stdout.write(csv_line(("path", "label", "split", "source", "group")))
    for file in arguments.lists:
        for e in read_examples(file):
            names = {e.source, crop_of(e.label), e.label, e.split}
            if names.isdisjoint(arguments.without) and names & set(arguments.only or names):
                most = next((limits[n] for n in limits if n in names), limits.get("", math.inf))
                taken[e.label, e.source, e.split] += 1
                limit = {"train": most, "val": arguments.most_val}.get(e.split, math.inf)
                if taken[e.label, e.source, e.split] <= limit:
                    sys.stdout.write(csv_line((str(e.path), e.label, e.split, e.source, e.group)))


if __name__ == "__main__":
    main()
