"""Fitting a trained network with everything that its verdicts need, on validation photos."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from leafsight.datasets.examples import Example, Split, in_split
from leafsight.diagnosis.model_file import Thresholds
from leafsight.diagnosis.results import Reading
from leafsight.diagnosis.verdicts import Judge
from leafsight.evaluation.scores import Outcome
from leafsight.export.graph import ModelGraph, heat_for, photo_quality
from leafsight.export.novelty import Distance, Guard, Novelty, guarded, novelty_sample
from leafsight.networks.network import Network
from leafsight.photos.decoding import Pixels
from leafsight.support.iteration import grouped
from leafsight.taxonomy.labels import is_healthy, is_other

Batches: TypeAlias = Callable[[Sequence[Example]], Iterator[Pixels]]

RIGHT_AMONG_ANSWERED = 0.96
# On a hard source, 96% would leave almost no answers. There it is enough that abstaining cuts the
# error rate to this share of what it was.
ERROR_LEFT = 0.4
HARD_SOURCE_ERROR = 0.25
SICK_ANSWERED_HEALTHY = 0.005
_CONFIDENCES = [percent / 100 for percent in range(70, 100)]
_PHOTOS_TO_JUDGE_A_SOURCE = 100
_UNFAMILIAR_SHARE = 0.08
_WIDEST_NOVELTY = 2.0
_DARKEST_ALLOWED = 0.25


@dataclass(frozen=True)
class Calibrated:
    graph: ModelGraph  # On the CPU.
    thresholds: Thresholds
    outcomes: dict[Split, list[Outcome]]  # Of the validation split, then of any test split.


@torch.no_grad()
def calibrate(
    network: Network,
    labels: list[str],
    examples: list[Example],
    batches_of: Batches,
    device: torch.device,
    guard: Guard | None = None,
) -> Calibrated:
    """Nothing is fitted on the test split."""
    network.to(device)

    def measure(part: Sequence[Example]) -> list[Tensor]:
        """Logits, pooled features, brightness and sharpness."""
        rows = []
        for batch in batches_of(part):
            pixels = torch.from_numpy(batch).to(device)
            features = network.features(pixels)
            rows.append((network.head(features), network.pooled(features), *photo_quality(pixels)))
        return [torch.cat(column).cpu() for column in zip(*rows, strict=True)]

    sample, kinds = novelty_sample(in_split(examples, "train"))
    val = in_split(examples, "val")
    on_val = measure(val)
    novelty = Novelty(Distance(measure(sample)[1], kinds), on_val[1], on_val[0])
    temperature = fit_temperature(on_val[0], torch.tensor([labels.index(e.label) for e in val]))

    def as_readings(logits: Tensor, pooled: Tensor, *quality: Tensor) -> list[Reading]:
        outputs = ((logits / temperature).softmax(1), novelty(pooled, logits), *quality)
        return list(map(Reading, *(output.numpy() for output in outputs)))

    readings: dict[Split, list[Reading]] = {"val": as_readings(*on_val)}
    thresholds = fit_thresholds(readings["val"], val, labels)
    if test := in_split(examples, "test"):
        readings["test"] = as_readings(*measure(test))
    if guard:
        for split, part in readings.items():
            batches = map(torch.from_numpy, batches_of(in_split(examples, split)))
            doubts = torch.cat(list(map(guard, batches)))
            raised = guarded(torch.tensor([r.novelty for r in part]), doubts, thresholds.novelty)
            part[:] = [replace(r, novelty=n) for r, n in zip(part, raised.tolist(), strict=True)]
    judge = Judge(labels, thresholds, None)
    outcomes = {
        split: list(map(Outcome, in_split(examples, split), map(judge.verdict, part)))
        for split, part in readings.items()
    }
    heat = heat_for(network.cpu(), torch.from_numpy(next(batches_of(val[:4]))))
    graph = ModelGraph(network, temperature, novelty, heat, guard, thresholds.novelty)
    return Calibrated(graph, thresholds, outcomes)


def fit_temperature(logits: Tensor, targets: Tensor) -> float:
    # As in Platt's scaling, a few photos that are all right must not teach certainty.
    smoothing = 1 / (len(targets) + 2)
    return min(
        map(float, np.geomspace(0.2, 20, 200)),
        key=lambda t: float(F.cross_entropy(logits / t, targets, label_smoothing=smoothing)),
    )


def quality_thresholds(readings: Sequence[Reading]) -> Thresholds:
    """They turn away only photos that are far darker or softer than these."""
    darkest, softest = np.quantile([(r.brightness, r.sharpness) for r in readings], 0.01, axis=0)
    return Thresholds(
        0.0, 0.0, math.inf, min(float(darkest) / 2, _DARKEST_ALLOWED), float(softest) / 2
    )


def fit_thresholds(
    readings: Sequence[Reading], examples: Sequence[Example], labels: Sequence[str]
) -> Thresholds:
    """Each candidate is tried with the very rules that users get."""
    pairs = list(zip(readings, examples, strict=True))
    pairs = [pair for pair in pairs if not is_other(pair[1].label)] or pairs
    lenient = replace(
        quality_thresholds([reading for reading, _ in pairs]),
        novelty=_novelty_allowed(np.array([reading.novelty for reading, _ in pairs])),
    )

    def judged(thresholds: Thresholds, among: list[tuple[Reading, Example]]) -> list[Outcome]:
        judge = Judge(labels, thresholds, None)
        return [Outcome(example, judge.verdict(reading)) for reading, example in among]

    outcomes = judged(lenient, pairs)
    goals = _accuracy_goals(outcomes)
    for needed in _CONFIDENCES:
        thresholds = replace(
            lenient, confidence=needed, healthy_confidence=round((1 + needed) / 2, 3)
        )
        if _meets(goals, judged(thresholds, pairs)):
            break
    sick = [
        (pair, o) for pair, o in zip(pairs, outcomes, strict=True) if not is_healthy(pair[1].label)
    ]
    missed = [pair for pair, outcome in sick if is_healthy(str(outcome.result.label))]
    for needed in _CONFIDENCES:
        thresholds = replace(
            thresholds, healthy_confidence=max(needed, thresholds.healthy_confidence)
        )
        if sum(o.answered for o in judged(thresholds, missed)) <= SICK_ANSWERED_HEALTHY * len(sick):
            break
    return thresholds


def _novelty_allowed(novelty: np.ndarray) -> float:
    """A few photos understate the usual range, so the limit is then wider."""
    count = len(novelty)
    unfamiliar = _UNFAMILIAR_SHARE * count / (count + 100)
    return float(np.quantile(novelty, 1 - unfamiliar)) * min(1 + 40 / count, _WIDEST_NOVELTY)


def _accuracy_goals(outcomes: Sequence[Outcome]) -> dict[str | None, float]:
    """For all photos, and for each large source: easy lab photos would hide mistakes outdoors."""
    goals: dict[str | None, float] = {None: RIGHT_AMONG_ANSWERED}
    for source, part in grouped(outcomes, lambda outcome: outcome.example.source).items():
        if len(part) >= _PHOTOS_TO_JUDGE_A_SOURCE:
            error = 1 - sum(outcome.right for outcome in part) / len(part)
            hard = error > HARD_SOURCE_ERROR
            goals[source] = 1 - ERROR_LEFT * error if hard else RIGHT_AMONG_ANSWERED
    return goals


def _meets(goals: dict[str | None, float], outcomes: Sequence[Outcome]) -> bool:
    answered = [outcome for outcome in outcomes if outcome.answered]
    parts = [(None, answered), *grouped(answered, lambda outcome: outcome.example.source).items()]
    return all(
        sum(outcome.right for outcome in part) >= goals.get(source, 0) * len(part)
        for source, part in parts
    )
