"""Converting a model file. The result is written only after a trial in its own runtime."""

import json
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from leafsight.datasets.examples import Example, in_split
from leafsight.datasets.reading import read_examples
from leafsight.diagnosis.model import Model
from leafsight.diagnosis.results import Diagnosis, Reading
from leafsight.diagnosis.verdicts import Judge
from leafsight.errors import DataError, ModelError, UsageError
from leafsight.evaluation.selection import in_model_spelling, tuned_on
from leafsight.photos.decoding import Pixels, pixels_or_fault
from leafsight.support.files import check_writable, write_atomically
from leafsight.support.iteration import spread_out
from leafsight.support.progress import track
from leafsight.support.text import counted, percent
from leafsight.web.page_content import about_model

Runtime: TypeAlias = Callable[[Pixels], Reading]

MOST_POINTS_LOST = 1.0
_PHOTOS_FOR_RANGES = 24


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


def export_int8(model: Model, content: bytes, data: Path, out: Path) -> Iterator[str]:
    from leafsight.export.int8 import int8_file_bytes, with_int8_products

    [file] = _new_files(out, ".onnx")
    # The record of its photos can be larger than the network.
    info = replace(model.info, seen={}, seen_codes={}, memory="")
    examples = _validation_photos(model, data)
    sample = (
        pixels_or_fault(e.path, info.framing) for e in spread_out(examples, _PHOTOS_FOR_RANGES)
    )
    photos = [pixels for pixels in sample if not isinstance(pixels, str)]
    exported = int8_file_bytes(with_int8_products(content, info, photos), info)
    yield from _tried(model, Model(exported).read, examples, len(content), len(exported))
    write_atomically(file, exported)
    yield f"Wrote {file}."


def export_litert(model: Model, content: bytes, data: Path, out: Path) -> Iterator[str]:
    file, beside = _new_files(out, ".tflite", ".json")
    from leafsight.export.litert import litert_file_bytes, litert_runtime

    exported = litert_file_bytes(content, model.info.framing.size)
    examples = _validation_photos(model, data)
    yield from _tried(model, litert_runtime(exported), examples, len(content), len(exported))
    write_atomically(beside, json.dumps(about_model(model)))
    write_atomically(file, exported)
    yield f"Wrote {file}, and its labels, framing and thresholds in {beside}."


def _new_files(out: Path, suffix: str, *more_suffixes: str) -> list[Path]:
    main = out / f"model{suffix}" if out.is_dir() else out
    files = [main, *(main.with_name(main.name.removesuffix(suffix) + s) for s in more_suffixes)]
    for file in files:
        if file.exists():
            raise UsageError(f"{file} exists. Remove it, or choose another --out.")
    check_writable(main)
    return files


def _tried(
    model: Model, runtime: Runtime, examples: list[Example], before: int, after: int
) -> list[str]:
    trial = run_trial(model, runtime, examples)
    trial.check()
    return [f"Size: {before / 1000:,.0f} KB before, {after / 1000:,.0f} after.", *trial.lines()]


def _validation_photos(model: Model, data: Path) -> list[Example]:
    """The data's own validation split, else the model's, else everything."""
    examples = in_model_spelling(read_examples(data), model.info.labels)
    return in_split(examples, "val") or tuned_on(examples, model.info) or examples
