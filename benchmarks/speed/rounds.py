"""Measuring in turns, so that a busy spell on the machine falls on all alike."""

import statistics
import time
from pathlib import Path

from leafsight.support.text import text_table

HERE = Path(__file__).parent


def compare(title, measures, rounds, against, digits=2):
    """Each figure is also given as a multiple of the same round's figures of `against`."""
    taken = [{name: measure() for name, measure in measures.items()} for _ in range(rounds)]
    rows = [("", "median (range)", *(f"as a multiple of: {base}" for base in against))]
    for name in measures:
        ratios = (_spread([one[name] / one[base] for one in taken], 3) for base in against)
        rows.append((name, _spread([one[name] for one in taken], digits), *ratios))
    print(f"{title}; {rounds} rounds\n{text_table(rows)}\n", flush=True)


def seconds_of(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def _spread(values, digits):
    low, middle, high = (f"{f(values):.{digits}f}" for f in (min, statistics.median, max))
    return f"{middle} ({low} to {high})"
