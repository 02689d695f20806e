"""Which photos are most worth labelling next."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leafsight.diagnosis.loading import DEFAULT_MODEL, as_model
from leafsight.diagnosis.memory import Memory
from leafsight.diagnosis.model import Model
from leafsight.diagnosis.results import NOTHING_SEEN, Floats
from leafsight.diagnosis.verdicts import Judge
from leafsight.errors import PhotoError, UsageError
from leafsight.fitting.regression import KernelRegression, as_points
from leafsight.photos.finding import photos_of
from leafsight.support.files import AnyPath
from leafsight.support.iteration import map_in_order
from leafsight.support.progress import say, track

_MOST_LANDMARKS = 1000
_LEAST_DOUBT = 0.2  # In a new place, a model can be sure and wrong.


def suggest(
    photos: AnyPath | Iterable[AnyPath], count: int = 20, *, model: AnyPath | Model = DEFAULT_MODEL
) -> list[Path]:
    """Of a folder or a list of files, the most useful first."""
    loaded, paths = as_model(model), [Path(str(path)) for path in photos_of(photos)]
    if count < 1:
        raise UsageError("Ask for one photo or more.")
    judge = Judge(loaded.info.labels, loaded.info.thresholds, None)

    def read(path: Path) -> tuple[Path, Floats, float] | None:
        try:
            reading = loaded.read(loaded.decode(path).framed(loaded.info.framing))
        except PhotoError as error:
            say(f"Left out {path} as unreadable. {error}")
            return None
        embedding, verdict = loaded.embedding_in(reading), judge.verdict(reading)
        if verdict.doubt in NOTHING_SEEN or reading.was_taught:
            return None
        return path, embedding, 1 - (verdict.confidence or 0)

    usable = list(filter(None, track(map_in_order(read, paths), len(paths), "Reading photos")))
    if not usable:
        return []
    kept, embeddings, doubts = zip(*usable, strict=True)
    memory = Memory.unpack(loaded.info.memory) if loaded.info.memory else None
    return [kept[row] for row in most_useful(np.stack(embeddings), np.array(doubts), memory, count)]


def most_useful(
    embeddings: Floats, doubts: NDArray[np.float64], memory: Memory | None, count: int
) -> list[int]:
    """The rows whose labels would most settle the doubtful photos, beyond those already taught."""
    taught = memory[memory.taught].embeddings if memory else embeddings[:0]
    centre = memory.centre if memory else embeddings.mean(0)
    points = as_points(np.concatenate((embeddings, taught)), centre)
    labelled = np.arange(len(points)) >= len(embeddings)
    weights = np.zeros(len(points), np.float32)
    weights[~labelled] = doubts + _LEAST_DOUBT
    landmarks = np.random.default_rng(0).permutation(len(points))[:_MOST_LANDMARKS]
    return KernelRegression(points, points[landmarks]).most_telling(labelled, weights, count)
