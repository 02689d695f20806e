"""A model's temperature and thresholds, from its validation photos."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from leafsight.datasets.examples import Example
from leafsight.diagnosis.model_file import Thresholds
from leafsight.diagnosis.results import Reading
from leafsight.taxonomy.labels import is_healthy, is_other

RIGHT_AMONG_ANSWERED = 0.96
# Of a hard source, 96% would leave next to no answers. Its error rate must shrink to this share.
ERROR_LEFT = 0.4
HARD_SOURCE_ERROR = 0.25
SICK_ANSWERED_HEALTHY = 0.005
_CONFIDENCES = np.arange(70, 100) / 100
_PHOTOS_TO_JUDGE_A_SOURCE = 100
_UNFAMILIAR_SHARE = 0.08
_DARKEST_ALLOWED = 0.25


def fit_temperature(logits: Tensor, targets: Tensor) -> float:
    # As in Platt's scaling, a few photos that are all right must not teach certainty.
    smoothing = 1 / (len(targets) + 2)
    return min(
        map(float, np.geomspace(0.2, 20, 200)),
        key=lambda t: float(F.cross_entropy(logits / t, targets, label_smoothing=smoothing)),
    )


def fit_thresholds(
    readings: Sequence[Reading], examples: Sequence[Example], labels: Sequence[str]
) -> Thresholds:
    named = np.array([not is_other(example.label) for example in examples])
    named |= ~named.any()
    examples = [example for example, kept in zip(examples, named, strict=True) if kept]
    probabilities, novelty, brightness, sharpness = (
        np.array([getattr(reading, output) for reading in readings])[named]
        for output in ("probabilities", "novelty", "brightness", "sharpness")
    )
    probabilities = probabilities * [not is_other(label) for label in labels]
    confidences, predicted = probabilities.max(1), np.array(labels)[probabilities.argmax(1)]
    novelty_allowed = _novelty_allowed(novelty)
    confidence = _confidence_needed(confidences * (novelty <= novelty_allowed), predicted, examples)
    sick = np.array([not is_healthy(example.label) for example in examples])
    missed = confidences[sick & [is_healthy(label) for label in predicted]]
    safe = [c for c in _CONFIDENCES if (missed >= c).sum() <= SICK_ANSWERED_HEALTHY * sick.sum()]
    return Thresholds(
        confidence=confidence,
        healthy_confidence=max(
            round((1 + confidence) / 2, 3), float(min(safe, default=_CONFIDENCES[-1]))
        ),
        novelty=novelty_allowed,
        brightness=min(float(np.quantile(brightness, 0.01)) / 2, _DARKEST_ALLOWED),
        sharpness=float(np.quantile(sharpness, 0.01)) / 2,
    )


def _novelty_allowed(novelty: np.ndarray) -> float:
    """The fewer the photos, the less of their range they show, and the more room it leaves."""
    count = len(novelty)
    unfamiliar = _UNFAMILIAR_SHARE * count / (count + 100)
    return float(np.quantile(novelty, 1 - unfamiliar)) * (1 + 40 / count)


def _confidence_needed(
    confidences: np.ndarray, predicted: np.ndarray, examples: Sequence[Example]
) -> float:
    """The lowest that is right often enough, on each large source too: easy lab photos would
    otherwise hide the mistakes made outdoors."""
    right = predicted == [example.label for example in examples]
    sources = np.array([example.source for example in examples])
    large = [s for s, count in Counter(sources).items() if count >= _PHOTOS_TO_JUDGE_A_SOURCE]
    parts = [np.full(len(examples), True), *(sources == source for source in large)]
    goals = [RIGHT_AMONG_ANSWERED]
    for error in (1 - right[part].mean() for part in parts[1:]):
        goals.append(1 - ERROR_LEFT * error if error > HARD_SOURCE_ERROR else RIGHT_AMONG_ANSWERED)
    for needed in _CONFIDENCES:
        answers = [right[part & (confidences >= needed)] for part in parts]
        if all(part.sum() >= goal * len(part) for part, goal in zip(answers, goals, strict=True)):
            return float(needed)
    return float(_CONFIDENCES[-1])
