"""A table's finished runs, as figures with intervals."""

import csv
import json
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import msgspec
import numpy as np
from scipy import stats

from leafsight.evaluation.scores import Scores
from leafsight.experiments.papers.runner import Experiment
from leafsight.experiments.papers.tables import FIELD_CLASSES
from leafsight.support.intervals import Z_95, Interval, wilson_interval
from leafsight.training.run_folder import RunFolder


@dataclass(frozen=True)
class FinishedRun:
    folder: RunFolder
    scores: Scores
    right: list[bool]  # For each scored photo, in an order that all runs of one seed share.
    fusion_weights: dict[str, float]
    hardware: str
    minutes: float


@dataclass(frozen=True)
class Estimate:
    """In percent, or in points for a difference."""

    value: float
    interval: Interval | None = None
    seed_spread: float | None = None  # The standard deviation.


Results: TypeAlias = dict[str, list[FinishedRun]]  # By network, with a run for each seed.
NOT_RUN = "not run"


def collect_results(experiment: Experiment) -> Results:
    """Only rows with every seed finished, so that all rest on the same runs' worth."""
    results = {}
    for network in experiment.table.rows:
        runs = [experiment.run(network, seed) for seed in experiment.seeds]
        if all(run.scores_file.exists() for run in runs):
            results[network] = [_read(run) for run in runs]
    return results


def class_count(results: Results) -> int:
    return len(next(iter(results.values()))[0].folder.read_settings().labels)


def measured(runs: Sequence[FinishedRun], measure: str) -> Estimate | None:
    """The mean over seeds. The interval is that of one run's photos."""
    parts = [_share(run.scores, measure) for run in runs]
    shares = [share for share, _ in parts if share is not None]
    if len(shares) < len(runs):
        return None
    mean, photos = statistics.fmean(shares), round(statistics.fmean(n for _, n in parts))
    bounds = wilson_interval(mean * photos, photos) if photos else None
    return Estimate(
        100 * mean,
        bounds and (100 * bounds[0], 100 * bounds[1]),
        100 * statistics.stdev(shares) if len(shares) > 1 else None,
    )


def difference(runs: Sequence[FinishedRun], base: Sequence[FinishedRun]) -> Estimate:
    """Top-1 over the base's, photo by photo. Several seeds add their own spread to the interval."""
    gains = [np.subtract(a.right, b.right, dtype=float) for a, b in zip(runs, base, strict=True)]
    means = [float(gain.mean()) for gain in gains]
    # Agresti and Min's adjustment: half a photo more in each cell, so that none has zero variance.
    variances = [
        (np.abs(g).sum() + 1 - g.sum() ** 2 / (len(g) + 2)) / (len(g) + 2) ** 2 for g in gains
    ]
    radius = Z_95 * math.sqrt(statistics.fmean(variances))
    if len(means) > 1:
        between_seeds = stats.t.ppf(0.975, len(means) - 1) * stats.sem(means)
        radius = math.hypot(radius, between_seeds)
    mean = statistics.fmean(means)
    return Estimate(100 * mean, (100 * (mean - radius), 100 * (mean + radius)))


def _share(scores: Scores, measure: str) -> tuple[float | None, int]:
    """The measure, and the photos that it is a share of: none for a mean of shares."""
    if measure == "top-1":
        return scores.accuracy, scores.photos
    if measure not in FIELD_CLASSES:
        return getattr(scores, measure.replace(" ", "_")), 0
    for label in FIELD_CLASSES[measure]:
        if label in scores.per_class:
            column = scores.confusion.labels.index(label)
            named = sum(row[column] for row in scores.confusion.counts)
            return scores.per_class[label].precision, named
    return None, 0


def _read(run: RunFolder) -> FinishedRun:
    stored = json.loads(run.scores_file.read_bytes())
    scores = msgspec.convert(stored, Scores)
    with run.predictions_file.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["label"] not in scores.unknown_labels]
    right = [row["label"] == row["predicted"] for row in rows]
    minutes = run.read_metrics()[-1].seconds / 60
    return FinishedRun(run, scores, right, stored["fusion_weights"], stored["hardware"], minutes)
