"""Running an export beside its original, on validation photos."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from leafsight.datasets.examples import Example
from leafsight.diagnosis.model import Model
from leafsight.diagnosis.results import Diagnosis, Reading
from leafsight.diagnosis.verdicts import Judge
from leafsight.errors import DataError, ModelError
from leafsight.photos.decoding import Pixels, pixels_or_fault
from leafsight.support.progress import track
from leafsight.support.quantities import counted, percent

Runtime: TypeAlias = Callable[[Pixels], Reading]

MOST_POINTS_LOST = 1.0


@dataclass(frozen=True)
class Trial:
    photos: int
    right: tuple[int, int]  # The original's, then the export's.
    milliseconds: tuple[float, float]
    same_verdict: float

    @property
    def points_lost(self) -> float:
        return 100 * (self.right[0] - self.right[1]) / self.photos

    def lines(self) -> list[str]:
        before, after = (percent(right / self.photos, 2) for right in self.right)
        return [
            f"Top-1 on {counted(self.photos, 'validation photo')}: {before} before, {after} after "
            f"({0 - self.points_lost:+.2f} points).",
            f"Same label and status on {percent(self.same_verdict)}.",
            "Speed on one thread: {:.2f} ms a photo before, {:.2f} after.".format(
                *self.milliseconds
            ),
        ]

    def check(self) -> None:
        if self.points_lost > MOST_POINTS_LOST:
            raise ModelError(
                f"The export loses more than {MOST_POINTS_LOST:g} point, so nothing was written. "
                f"{self.lines()[0]}"
            )


def run_trial(model: Model, exported: Runtime, examples: Sequence[Example]) -> Trial:
    judge, known = Judge(model.info.labels, model.info.thresholds, None), set(model.labels)
    examples = [example for example in examples if example.label in known]
    truths = []
    verdicts: tuple[list[Diagnosis], list[Diagnosis]] = ([], [])
    seconds: tuple[list[float], list[float]] = ([], [])
    for example in track(examples, len(examples), "Trying the export"):
        pixels = pixels_or_fault(example.path, model.info.framing)
        if isinstance(pixels, str):
            continue
        truths.append(example.label)
        for side, runtime in enumerate((model.read, exported)):
            started = time.perf_counter()
            reading = runtime(pixels)
            seconds[side].append(time.perf_counter() - started)
            verdicts[side].append(judge.verdict(reading))
    if not truths:
        raise DataError("No validation photo is readable and of a class that the model knows.")
    before, after = ([v.label == t for v, t in zip(side, truths, strict=True)] for side in verdicts)
    return Trial(
        photos=len(before),
        right=(sum(before), sum(after)),
        milliseconds=(1000 * statistics.median(seconds[0]), 1000 * statistics.median(seconds[1])),
        same_verdict=statistics.mean(
            (a.label, a.status) == (b.label, b.status) for a, b in zip(*verdicts, strict=True)
        ),
    )
