"""Fitting a temperature and thresholds to any predictions: at home, or of sources left out."""

import bisect
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leafsight.diagnosis.model_file import Thresholds
from leafsight.diagnosis.results import Floats, Reading
from leafsight.fitting.predictions import (
    Judged,
    Prediction,
    VerdictScores,
    judged,
    score_verdicts,
    source_weights,
)
from leafsight.fitting.regression import softmax
from leafsight.support.iteration import grouped
from leafsight.taxonomy.labels import is_healthy


@dataclass(frozen=True)
class Goal:
    """A limit on one of the `VerdictScores`."""

    score: str
    at_most: float = 1.0
    at_least: float = 0.0
    crop_given: bool = False
    # Also in each large source, as easy lab photos would hide mistakes outdoors.
    in_each_source: bool = False
    # Among many sources, one may miss it: a crop that looks just like a known one would otherwise
    # leave no answers at all.
    but_for_one_source: bool = False

    def overshoot(self, results: Sequence[Judged]) -> float:
        """The error as a multiple of what is allowed."""
        worst = self._overshoot(score_verdicts(results), self.at_least)
        sources = grouped(results, lambda one: one.example.source)
        if worst > 1 and self.but_for_one_source and len(sources) >= _SOURCES_FOR_AN_EXCEPTION:
            rests = ([one for one in results if one.example.source != name] for name in sources)
            worst = min(self._overshoot(score_verdicts(rest), self.at_least) for rest in rests)
        for scores in map(score_verdicts, sources.values() if self.in_each_source else ()):
            if scores.known_photos >= _PHOTOS_TO_JUDGE_A_SOURCE:
                error = 1 - (scores.top_1 or 0)
                needed = 1 - _ERROR_LEFT * error if error > _HARD_SOURCE_ERROR else self.at_least
                worst = max(worst, self._overshoot(scores, needed))
        return worst

    def _overshoot(self, scores: VerdictScores, at_least: float) -> float:
        if (value := getattr(scores, self.score)) is None:
            return 0.0
        return round(float((1 - value) / (1 - at_least) if at_least else value / self.at_most), 9)


@dataclass(frozen=True)
class Goals:
    by_threshold: Mapping[str, Sequence[Goal]]  # In the order in which they are fitted.
    unfamiliar: float  # The share of known conditions that `novelty` may turn away.
    least_confidence: float
    fixed: Mapping[str, Any]


AT_HOME = Goals(
    {
        "healthy_confidence": [Goal("sick_called_healthy", at_most=0.005)],
        "confidence": [Goal("right_among_answered", at_least=0.96, in_each_source=True)],
    },
    unfamiliar=0.08,
    least_confidence=0.7,
    fixed={},
)
IN_NEW_PLACES = Goals(
    {
        "healthy_confidence": [Goal("sick_called_healthy", at_most=0.009)],
        "confidence": [
            Goal("right_among_answered", at_least=0.92, crop_given=True),
            Goal("sure_and_wrong", at_most=0.03, but_for_one_source=True),
            Goal("unknown_disease_named", at_most=0.08),
            Goal("unknown_crop_named", at_most=0.04, but_for_one_source=True),
        ],
        "sick_confidence": [
            Goal("health_right", at_least=0.97),
            Goal("healthy_called_sick", at_most=0.1),
        ],
        "crop_confidence": [
            Goal("crop_right", at_least=0.95),
            Goal("unknown_crop_taken_for_known", at_most=0.04, but_for_one_source=True),
        ],
        "shortlist": [Goal("shortlist_holds", at_least=0.925)],
    },
    unfamiliar=0.03,
    least_confidence=0.6,
    # A user who names the crop is seldom wrong, and in a new place the model often is. But a leaf
    # that fits other crops as well often has a disease that the model does not know.
    fixed={"named_crop_odds": 25.0, "other_crops_weight": 0.15},
)

_CONFIDENCES = [*(percent / 100 for percent in range(50, 100)), 0.993, 0.995, 0.997, 0.999]
_SHORTLIST_FLOORS = [0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01]
_PHOTOS_TO_JUDGE_A_SOURCE = 100
_SOURCES_FOR_AN_EXCEPTION = 8
# On a hard source, the usual goal would leave almost no answers. There it is enough that abstaining
# cuts the error rate to this share of what it was.
_HARD_SOURCE_ERROR, _ERROR_LEFT = 0.25, 0.4
_WIDEST_NOVELTY = 2.0
_DARKEST_ALLOWED = 0.25
_LEAST_PROBABILITY, _LEAST_SIDE = 1e-37, 1e-6
# Sources whose "healthy" leaves are blemished ask for more, which would hide a mild disease.
_LARGEST_OFFSET = 2.0


def fit_temperature(predictions: Sequence[Prediction]) -> float:
    """For the readings of a model whose temperature is 1."""
    known = [p for p in predictions if p.example.label in p.labels.names]
    weights = np.array(source_weights(prediction.example for prediction in known))
    # As in Platt's scaling, a few photos that are all right must not teach certainty.
    smoothing, temperatures = 1 / (len(known) + 2), np.geomspace(0.2, 20, 200)
    losses = np.zeros_like(temperatures)
    for prediction, weight in zip(known, weights, strict=True):
        logits = _logits(prediction.reading) / temperatures[:, None]
        own = logits[:, prediction.labels.names.index(prediction.example.label)]
        total = np.log(np.exp(logits - logits.max(1, keepdims=True)).sum(1)) + logits.max(1)
        losses += weight * (total - (1 - smoothing) * own - smoothing * logits.mean(1))
    return float(temperatures[losses.argmin()])


def fit_healthy_offset(predictions: Sequence[Prediction]) -> float:
    """What to add to the logits of healthy labels. In a new place, healthy leaves look less so."""
    known = [prediction for prediction in predictions if prediction.kind == "known"]
    weights = np.array(source_weights(prediction.example for prediction in known))
    truths = np.array([is_healthy(prediction.example.label) for prediction in known])
    if truths.all() or not truths.any():
        return 0.0
    given = np.array([p.reading.probabilities @ p.labels.healthy for p in known], float)
    given = given.clip(_LEAST_SIDE, 1 - _LEAST_SIDE)
    offsets = np.linspace(-_LARGEST_OFFSET, _LARGEST_OFFSET, 41)
    logits = np.log(given / (1 - given)) + offsets[:, None]
    losses = (np.logaddexp(0, logits) - truths * logits) @ weights + offsets**2 / len(known)
    return round(float(offsets[losses.argmin()]), 2)


def recalibrated(
    predictions: Sequence[Prediction], temperature: float, healthy_offset: float = 0.0
) -> list[Prediction]:
    def one(prediction: Prediction) -> Prediction:
        offsets, read_window = healthy_offset * prediction.labels.healthy, prediction.read_window

        def changed(reading: Reading) -> Reading:
            return replace(reading, probabilities=softmax(_logits(reading) / temperature + offsets))

        return replace(
            prediction,
            reading=changed(prediction.reading),
            read_window=(lambda *where: changed(read_window(*where))) if read_window else None,
        )

    return list(map(one, predictions))


def fit_thresholds(predictions: Sequence[Prediction], goals: Goals) -> Thresholds:
    """Each in turn is the most lenient that meets its goals, under the rules that users get."""
    known = [p for p in predictions if p.kind == "known"] or predictions
    quality = [(p.reading.brightness, p.reading.sharpness) for p in known]
    darkest, softest = np.quantile(quality, 0.01, axis=0).tolist()
    fitted = Thresholds(
        confidence=1.0,
        healthy_confidence=1.0,
        novelty=_novelty_allowed(known, goals.unfamiliar),
        # Only photos that are far darker or softer than these are turned away.
        brightness=min(darkest / 2, _DARKEST_ALLOWED),
        sharpness=softest / 2,
        sick_confidence=1.0 if "sick_confidence" in goals.by_threshold else None,
        **goals.fixed,
    )
    for name in goals.by_threshold:
        fitted = fit_threshold(name, predictions, fitted, goals)
    if all(prediction.reading.sickness is None for prediction in known):
        # Then "healthy" rests on the same probability as a disease does, and is the worse mistake.
        halfway = round((1 + fitted.confidence) / 2, 4)
        fitted = replace(fitted, healthy_confidence=max(fitted.healthy_confidence, halfway))
    return fitted


def fit_threshold(
    name: str, predictions: Sequence[Prediction], others: Thresholds, goals: Goals
) -> Thresholds:
    values: list[Any] = _SHORTLIST_FLOORS
    if name != "shortlist":
        values = [value for value in _CONFIDENCES if value >= goals.least_confidence]

    @functools.cache
    def overshoot(value: Any) -> float:
        own = goals.by_threshold[name]
        thresholds = replace(others, **{name: value})
        modes = {g: judged(predictions, thresholds, g) for g in {goal.crop_given for goal in own}}
        return max(goal.overshoot(modes[goal.crop_given]) for goal in own)

    return replace(others, **{name: _most_lenient(values, overshoot)})


def _most_lenient(values: list[Any], overshoot: Callable[[Any], float]) -> Any:
    """If none meets the goals, the one that comes closest: a stricter one need not be safer."""
    first = bisect.bisect_left(values, True, key=lambda value: overshoot(value) <= 1)
    return values[first] if first < len(values) else min(values, key=lambda v: max(overshoot(v), 1))


def _novelty_allowed(known: Sequence[Prediction], unfamiliar: float) -> float:
    """A few photos understate the usual range, so the limit is then wider."""
    count = len(known)
    usual = np.quantile(
        [prediction.reading.novelty for prediction in known],
        1 - unfamiliar * count / (count + 100),
        weights=source_weights(prediction.example for prediction in known),
        method="inverted_cdf",
    )
    return float(usual) * min(1 + 40 / count, _WIDEST_NOVELTY)


def _logits(reading: Reading) -> Floats:
    return np.log(np.maximum(reading.probabilities, _LEAST_PROBABILITY))
