"""A second look, at twice the resolution, at the part of a photo that leaves most doubt.

Averaged over a whole photo, one sick leaf among healthy ones counts for little, and so does a small
leaf on a large background.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from leafsight.diagnosis.results import Diagnosis, Floats, Reading
from leafsight.diagnosis.sentences import Sentence
from leafsight.diagnosis.verdicts import Judge, summary_of
from leafsight.photos.decoding import Pixels

ZOOM = 2
MOST_WINDOWS = 3  # After the first, only while the answer is still "healthy".
# A photo with fewer pixels along a side, as a multiple of the network's, has nothing more to show.
LEAST_DETAIL = 1.4

Window: TypeAlias = tuple[int, int]
WindowReader: TypeAlias = Callable[[Window, int], Reading]  # Also takes the heat map's side.


def judge_photo(
    reading: Reading, judge: Judge, read_window: WindowReader | None
) -> tuple[Diagnosis, Reading, Window | None]:
    """The verdict, the reading behind it, and that reading's window if it is of a part."""
    first = judge.verdict(reading)
    if not (read_window and reading.heatmaps is not None and is_due(first, reading)):
        return first, reading, None
    # A part tells less of the crop than the whole does.
    part_judge = judge.for_crop(first.crop) if first.crop else judge
    for window in windows_for(first, reading, judge):
        closer = read_window(window, reading.heatmaps.shape[1])
        if decides(first, second := part_judge.verdict(closer)):
            return second, closer, window
        if objects(first, closer):
            return not_surely_healthy(first), reading, None
        if first.health != "healthy":
            break
    return first, reading, None


def is_due(first: Diagnosis, reading: Reading) -> bool:
    """On a photo that the model was taught, the user's word stands."""
    if reading.was_taught:
        return False
    return first.health != "sick" and first.doubt in (None, "close_call", "unfamiliar", "no_leaf")


def windows_for(first: Diagnosis, reading: Reading, judge: Judge) -> Iterator[tuple[int, int]]:
    """Each around the most telling cell that is still unseen: its (row, column), in half cells."""
    assert reading.heatmaps is not None
    if first.doubt == "no_leaf":
        sought, usual = judge.allowed, judge.no_leaf
    else:
        sought, usual = judge.allowed & ~judge.healthy, judge.allowed & judge.healthy
    maps = reading.heatmaps
    for_it, against = (
        maps[kinds].max(0) if kinds.any() else 0 * maps[0] for kinds in (sought, usual)
    )
    evidence = for_it - against
    cells = len(evidence)
    for _ in range(MOST_WINDOWS):
        top, left = (_corner(cell, cells) for cell in divmod(int(evidence.argmax()), cells))
        yield top, left
        rows, columns = (slice(edge // ZOOM, -(-(edge + cells) // ZOOM)) for edge in (top, left))
        evidence[rows, columns] = -np.inf


def cut_out(detail: Pixels, corner: tuple[int, int], cells: int) -> Pixels:
    size = len(detail) // ZOOM
    top, left = (place * size // cells for place in corner)
    return detail[top : top + size, left : left + size]


def decides(first: Diagnosis, closer: Diagnosis) -> bool:
    """Whether the closer look found what the first one missed: a leaf, or a disease."""
    if first.doubt == "no_leaf":
        return closer.doubt in (None, "close_call")
    return closer.health == "sick"


def objects(first: Diagnosis, closer: Reading) -> bool:
    """Whether the closer look, though not sure of a disease, speaks against "healthy"."""
    return first.health == "healthy" and (closer.sickness or 0) > 0.5


def not_surely_healthy(first: Diagnosis) -> Diagnosis:
    return replace(
        first,
        status="unsure",
        doubt="suspect_marks",
        coded_reason=Sentence("suspect_marks"),
        health="unknown",
        shortlist=tuple(candidate.label for candidate in first.top),
        summary=None,
        coded_summary=summary_of(first.crop, "unknown", ()),
    )


def on_whole_photo(heat: Floats, corner: tuple[int, int]) -> Floats:
    cells = len(heat)
    whole = np.zeros((ZOOM * cells, ZOOM * cells), np.float32)
    whole[corner[0] : corner[0] + cells, corner[1] : corner[1] + cells] = heat
    return whole


def _corner(cell: int, cells: int) -> int:
    return min(max(ZOOM * cell + 1 - cells // 2, 0), cells)
