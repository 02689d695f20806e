"""Predictions for photos that a model did not learn from, scored by the rules that users get."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from leafsight.datasets.examples import Example
from leafsight.diagnosis.closer_look import WindowReader, judge_photo
from leafsight.diagnosis.model_file import Thresholds
from leafsight.diagnosis.results import Diagnosis, Floats, Reading
from leafsight.diagnosis.verdicts import Judge
from leafsight.support.iteration import grouped
from leafsight.taxonomy.labels import crop_of, crops_in, is_healthy, is_other

Kind = Literal["known", "unknown disease", "unknown crop"]


@dataclass(frozen=True, eq=False)
class Labels:
    """Those of the model that made a prediction. Each fold has its own."""

    names: Sequence[str]
    single_source: Sequence[str] = ()  # Diseases that it may know by their source alone.

    @classmethod
    def learned_from(cls, train: Iterable[Example]) -> "Labels":
        by_label = grouped(train, lambda example: example.label)
        diseases = (label for label in by_label if not (is_healthy(label) or is_other(label)))
        single = (x for x in diseases if len({example.source for example in by_label[x]}) == 1)
        return cls(sorted(by_label), sorted(single))

    @cached_property
    def healthy(self) -> Floats:
        """1 for each healthy label, else 0."""
        return np.array([is_healthy(x) and not is_other(x) for x in self.names], np.float32)

    @cached_property
    def _crops(self) -> list[str]:
        return crops_in(self.names)

    def kind_of(self, label: str) -> Kind:
        if is_other(label) or crop_of(label) not in (None, *self._crops):
            return "unknown crop"
        return "known" if label in self.names else "unknown disease"

    def stricter(self, thresholds: Thresholds) -> Thresholds:
        """With a quarter of the doubt allowed for the diseases that have one source."""
        needed = round(1 - (1 - thresholds.confidence) / 4, 4)
        return replace(thresholds, label_confidence=dict.fromkeys(self.single_source, needed))


@dataclass(frozen=True)
class Prediction:
    example: Example
    reading: Reading
    labels: Labels
    read_window: WindowReader | None = None  # Of a photo that can get a closer look.

    @cached_property
    def kind(self) -> Kind:
        return self.labels.kind_of(self.example.label)


@dataclass(frozen=True)
class VerdictScores:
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


@dataclass(frozen=True)
class Judged:
    example: Example
    kind: Kind
    verdict: Diagnosis


Measure: TypeAlias = Callable[[str, Diagnosis], float]  # Of the true label and the verdict.


def judged(
    predictions: Iterable[Prediction], thresholds: Thresholds, crop_given: bool
) -> list[Judged]:
    """With `crop_given`, without the photos of crops that the model cannot be told."""
    judges: dict[tuple[Labels, str | None], Judge] = {}
    results = []
    for prediction in predictions:
        if crop_given and prediction.kind == "unknown crop":
            continue
        labels, crop = prediction.labels, crop_of(prediction.example.label) if crop_given else None
        if (labels, crop) not in judges:
            judges[labels, crop] = Judge(labels.names, labels.stricter(thresholds), crop)
        verdict, *_ = judge_photo(prediction.reading, judges[labels, crop], prediction.read_window)
        results.append(Judged(prediction.example, prediction.kind, verdict))
    return results


def source_weights(examples: Iterable[Example]) -> list[float]:
    """A source weighs as the root of its size, so that a large one cannot outvote the rest."""
    sources = [example.source for example in examples]
    sizes = Counter(sources)
    total = sum(size**0.5 for size in sizes.values())
    return [sizes[source] ** -0.5 / total for source in sources]


def score_verdicts(results: Sequence[Judged]) -> VerdictScores:
    def mean(part: Sequence[Judged], measure: Measure) -> float | None:
        values = [measure(one.example.label, one.verdict) for one in part]
        return float(np.dot(source_weights(one.example for one in part), values)) if part else None

    def ratio(part: float | None, whole: float | None) -> float | None:
        return part / whole if part is not None and whole else None

    def health_of(label: str) -> str:
        return "healthy" if is_healthy(label) else "sick"

    known, diseases, crops = (
        [one for one in results if one.kind == kind]
        for kind in ("known", "unknown disease", "unknown crop")
    )
    ours = known + diseases
    sick, healthy = (
        [one for one in ours if health_of(one.example.label) == health]
        for health in ("sick", "healthy")
    )
    answered = mean(known, lambda _, v: v.status == "ok")
    health_told = mean(ours, lambda _, v: v.health != "unknown")
    crop_told = mean(ours, lambda _, v: v.crop is not None)
    return VerdictScores(
        known_photos=len(known),
        top_1=mean(known, lambda label, v: v.label == label),
        answered=answered,
        right_among_answered=ratio(
            mean(known, lambda label, v: v.status == "ok" and v.label == label), answered
        ),
        shortlist_holds=mean(known, lambda label, v: label in v.shortlist),
        shortlist_length=mean(known, lambda _, v: len(v.shortlist)),
        health_told=health_told,
        health_right=ratio(mean(ours, lambda label, v: v.health == health_of(label)), health_told),
        crop_told=crop_told,
        crop_right=ratio(
            mean(ours, lambda label, v: v.crop is not None and v.crop == crop_of(label)),
            crop_told,
        ),
        sure_and_wrong=mean(results, lambda label, v: v.status == "ok" and v.label != label),
        sick_called_healthy=mean(sick, lambda _, v: v.health == "healthy"),
        unknown_disease_called_healthy=mean(
            [one for one in sick if one.kind != "known"], lambda _, v: v.health == "healthy"
        ),
        healthy_called_sick=mean(healthy, lambda _, v: v.health == "sick"),
        unknown_disease_named=mean(diseases, lambda _, v: v.status == "ok"),
        unknown_crop_named=mean(crops, lambda _, v: v.status == "ok"),
        unknown_crop_taken_for_known=mean(crops, lambda _, v: v.crop is not None),
    )
