"""Scoring left-out predictions with the rules that users get, and fitting thresholds on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from leafsight.datasets.examples import Example
from leafsight.diagnosis.model_file import Thresholds
from leafsight.diagnosis.results import Diagnosis, Reading
from leafsight.diagnosis.verdicts import Judge
from leafsight.experiments.new_places.folds import source_weights
from leafsight.taxonomy.labels import crop_of, crops_in, is_healthy, is_other

# The most of each error that the thresholds aim for.
WRONG_AMONG_ANSWERED = 0.09
SURE_AND_WRONG = 0.03
UNKNOWN_DISEASE_NAMED = 0.09
UNKNOWN_CROP_NAMED = 0.035
HEALTH_WRONG = 0.03
SICK_CALLED_HEALTHY = 0.0075
HEALTHY_CALLED_SICK = 0.1
CROP_WRONG = 0.05
SHORTLIST_MISSES = 0.075
# How far past a goal all sources together may be, if they meet it without one of them.
_FOR_ONE_SOURCE = 4 / 3
_UNFAMILIAR_SHARE = 0.03
# A user who names the crop is seldom wrong, and in a new place the model often is. But a leaf that
# fits other crops as well often has a disease that the model does not know.
_NAMED_CROP_ODDS, _OTHER_CROPS_WEIGHT = 25.0, 0.3
_CONFIDENCES = [0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.92, 0.94, 0.95, 0.96, 0.97, 0.98, 0.99]
_SHORTLIST_FLOORS = [0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01]

Kind = Literal["known", "unknown disease", "unknown crop"]


@dataclass(frozen=True)
class Prediction:
    """A photo's reading by a model that never saw its source, and that model's labels."""

    example: Example
    reading: Reading
    labels: tuple[str, ...]
    kind: Kind

    @staticmethod
    def kind_of(label: str, labels: Sequence[str]) -> Kind:
        if is_other(label) or crop_of(label) not in (None, *crops_in(labels)):
            return "unknown crop"
        return "known" if label in labels else "unknown disease"


@dataclass(frozen=True)
class NewPlaceScores:
    """Shares, in which each source weighs as the root of its size. None for no photos."""

    known_photos: int
    top_1: float | None
    answered: float | None
    right_among_answered: float | None
    shortlist_holds: float | None
    shortlist_length: float | None
    health_told: float | None
    health_right: float | None
    crop_told: float | None
    crop_right: float | None
    sure_and_wrong: float | None
    sick_called_healthy: float | None
    unknown_disease_called_healthy: float | None
    healthy_called_sick: float | None
    unknown_disease_named: float | None
    unknown_crop_named: float | None
    unknown_crop_taken_for_known: float | None


Judged = tuple[Prediction, Diagnosis]
# From scores, and whether the crop was given: each error as a multiple of its goal.
Overshoot = Callable[[NewPlaceScores, bool], list[float]]


def judged(
    predictions: Sequence[Prediction], thresholds: Thresholds, crop_given: bool
) -> list[Judged]:
    """With `crop_given`, without the photos of crops that the model cannot be told."""
    judges: dict[tuple[str, str | None], Judge] = {}
    results = []
    for prediction in predictions:
        if crop_given and prediction.kind == "unknown crop":
            continue
        key = prediction.example.source, crop_of(prediction.example.label) if crop_given else None
        if key not in judges:
            judges[key] = Judge(prediction.labels, thresholds, key[1])
        results.append((prediction, judges[key].verdict(prediction.reading)))
    return results


def score_new_places(results: Sequence[Judged]) -> NewPlaceScores:
    def mean(part: Sequence[Judged], value: Callable[[str, Diagnosis], float]) -> float | None:
        weights = source_weights(prediction.example for prediction, _ in part)
        return (
            float(np.dot(weights, [value(p.example.label, r) for p, r in part])) if part else None
        )

    def ratio(part: float | None, whole: float | None) -> float | None:
        return part / whole if part is not None and whole else None

    def health_of(label: str) -> str:
        return "healthy" if is_healthy(label) else "sick"

    known, diseases, crops = (
        [pair for pair in results if pair[0].kind == kind]
        for kind in ("known", "unknown disease", "unknown crop")
    )
    ours = known + diseases
    sick, healthy = (
        [pair for pair in ours if health_of(pair[0].example.label) == health]
        for health in ("sick", "healthy")
    )
    answered = mean(known, lambda _, r: r.status == "ok")
    health_told = mean(ours, lambda _, r: r.health != "unknown")
    crop_told = mean(ours, lambda _, r: r.crop is not None)
    return NewPlaceScores(
        known_photos=len(known),
        top_1=mean(known, lambda label, r: r.label == label),
        answered=answered,
        right_among_answered=ratio(
            mean(known, lambda label, r: r.status == "ok" and r.label == label), answered
        ),
        shortlist_holds=mean(known, lambda label, r: label in r.shortlist),
        shortlist_length=mean(known, lambda _, r: len(r.shortlist)),
        health_told=health_told,
        health_right=ratio(mean(ours, lambda label, r: r.health == health_of(label)), health_told),
        crop_told=crop_told,
        crop_right=ratio(
            mean(ours, lambda label, r: r.crop is not None and r.crop == crop_of(label)),
            crop_told,
        ),
        sure_and_wrong=mean(results, lambda label, r: r.status == "ok" and r.label != label),
        sick_called_healthy=mean(sick, lambda _, r: r.health == "healthy"),
        unknown_disease_called_healthy=mean(
            [pair for pair in sick if pair[0].kind != "known"], lambda _, r: r.health == "healthy"
        ),
        healthy_called_sick=mean(healthy, lambda _, r: r.health == "sick"),
        unknown_disease_named=mean(diseases, lambda _, r: r.status == "ok"),
        unknown_crop_named=mean(crops, lambda _, r: r.status == "ok"),
        unknown_crop_taken_for_known=mean(crops, lambda _, r: r.crop is not None),
    )


def fit_on_new_places(predictions: Sequence[Prediction], quality: Thresholds) -> Thresholds:
    """Each in turn is the most lenient that meets its goals. `quality` has those of the photo."""
    known = [p for p in predictions if p.kind == "known"] or predictions
    novelty = np.quantile(
        [p.reading.novelty for p in known],
        1 - _UNFAMILIAR_SHARE,
        weights=source_weights(p.example for p in known),
        method="inverted_cdf",
    )
    fitted = replace(
        quality,
        novelty=float(novelty),
        named_crop_odds=_NAMED_CROP_ODDS,
        other_crops_weight=_OTHER_CROPS_WEIGHT,
    )

    fitted = replace(fitted, confidence=1.0, sick_confidence=1.0)
    for name, values, overshoot in _STEPS:
        candidates = [replace(fitted, **{name: value}) for value in values]  # type: ignore[arg-type]
        fitted = _most_lenient(predictions, candidates, overshoot)
    return fitted


def _most_lenient(
    predictions: Sequence[Prediction], candidates: list[Thresholds], overshoot: Overshoot
) -> Thresholds:
    """If none meets the goals, the one that comes closest: a stricter one need not be safer."""

    def worst(modes: dict[bool, list[Judged]], without: str | None = None) -> float:
        parts = {g: [x for x in modes[g] if x[0].example.source != without] for g in modes}
        return max(max(overshoot(score_new_places(part), g)) for g, part in parts.items())

    sources, overshoots = sorted({p.example.source for p in predictions}), []
    for thresholds in candidates:
        modes = {given: judged(predictions, thresholds, given) for given in (True, False)}
        overshoots.append(overall := worst(modes))
        if overall <= 1 or (
            overall <= _FOR_ONE_SOURCE and any(worst(modes, source) <= 1 for source in sources)
        ):
            return thresholds
    return candidates[int(np.argmin(overshoots))]


def _over(error: float | None, goal: float) -> float:
    return (error or 0) / goal


def _under(success: float | None, goal: float) -> float:
    return 0 if success is None else (1 - success) / goal


_STEPS: list[tuple[str, list[float], Overshoot]] = [
    (
        "healthy_confidence",
        _CONFIDENCES[_CONFIDENCES.index(0.8) :],
        lambda s, _: [_over(s.sick_called_healthy, SICK_CALLED_HEALTHY)],
    ),
    (
        "confidence",
        _CONFIDENCES,
        lambda s, crop_given: (
            [_under(s.right_among_answered, WRONG_AMONG_ANSWERED)]
            if crop_given
            else [
                _over(s.sure_and_wrong, SURE_AND_WRONG),
                _over(s.unknown_disease_named, UNKNOWN_DISEASE_NAMED),
                _over(s.unknown_crop_named, UNKNOWN_CROP_NAMED),
            ]
        ),
    ),
    (
        "sick_confidence",
        _CONFIDENCES,
        lambda s, _: [
            _under(s.health_right, HEALTH_WRONG),
            _over(s.healthy_called_sick, HEALTHY_CALLED_SICK),
        ],
    ),
    (
        "crop_confidence",
        _CONFIDENCES,
        lambda s, _: [
            _under(s.crop_right, CROP_WRONG),
            _over(s.unknown_crop_taken_for_known, UNKNOWN_CROP_NAMED),
        ],
    ),
    ("shortlist", _SHORTLIST_FLOORS, lambda s, _: [_under(s.shortlist_holds, SHORTLIST_MISSES)]),
]
