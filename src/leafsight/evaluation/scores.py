"""How well a model did on labelled photos."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import confusion_matrix

from leafsight.datasets.examples import Example
from leafsight.diagnosis.model_file import Score
from leafsight.diagnosis.results import Diagnosis
from leafsight.support.intervals import Interval, wilson_interval
from leafsight.support.iteration import grouped
from leafsight.taxonomy.labels import is_healthy


@dataclass(frozen=True)
class Outcome:
    example: Example
    result: Diagnosis

    @property
    def right(self) -> bool:
        return self.result.label == self.example.label

    @property
    def answered(self) -> bool:
        return self.result.status == "ok"


@dataclass
class Summary:
    """A share of no photos is None."""

    photos: int
    accuracy: float | None
    accuracy_interval: Interval | None
    share_answered: float | None
    right_among_answered: float | None
    sick_answered_healthy: float | None


@dataclass
class ClassScores:
    photos: int
    precision: float
    precision_interval: Interval | None
    recall: float
    recall_interval: Interval | None
    f1: float


@dataclass
class Confusion:
    labels: list[str]
    counts: list[list[int]]  # A row for each true label, a column for each predicted one.


@dataclass
class UnknownLabel:
    photos: int
    share_answered: float | None
    answered_healthy: float | None


@dataclass
class Scores(Summary):
    split: str
    macro_precision: float | None
    macro_recall: float | None
    macro_f1: float | None
    per_class: dict[str, ClassScores]
    per_source: dict[str, Summary]
    confusion: Confusion
    unknown_labels: dict[str, UnknownLabel]
    unreadable: list[str]
    left_out_as_seen: int = 0


def _interval(hits: int, total: int) -> Interval | None:
    return wilson_interval(hits, total) if total else None


def scorable(outcomes: Sequence[Outcome], labels: Sequence[str]) -> list[Outcome]:
    """The readable photos of conditions that the model can name."""
    known = set(labels)
    return [o for o in outcomes if o.result.label is not None and o.example.label in known]


def score(outcomes: Sequence[Outcome], labels: Sequence[str], split: str) -> Scores:
    """Macro figures are means over the classes that have photos here."""
    scored, known = scorable(outcomes, labels), set(labels)
    unknown = [o for o in outcomes if o.result.label is not None and o.example.label not in known]
    confusion = _confusion(scored)
    per_class = _per_class(confusion)
    by_source = _grouped(scored, lambda example: example.source)
    return Scores(
        **vars(summarise(scored)),
        split=split,
        macro_precision=_mean([scores.precision for scores in per_class.values()]),
        macro_recall=_mean([scores.recall for scores in per_class.values()]),
        macro_f1=_mean([scores.f1 for scores in per_class.values()]),
        per_class=per_class,
        per_source={source: summarise(part) for source, part in by_source.items() if source},
        confusion=confusion,
        unknown_labels={
            label: UnknownLabel(
                photos=len(part),
                share_answered=_mean([outcome.answered for outcome in part]),
                answered_healthy=_answered_healthy(part),
            )
            for label, part in _grouped(unknown, lambda example: example.label).items()
        },
        unreadable=[str(o.example.path) for o in outcomes if o.result.label is None],
    )


def brief(scores: Scores) -> Score:
    """As a model file keeps them."""
    accuracy, answered = scores.accuracy or 0.0, scores.share_answered or 0.0
    return Score(scores.photos, accuracy, answered, scores.right_among_answered)


def summarise(outcomes: Sequence[Outcome]) -> Summary:
    right = [outcome.right for outcome in outcomes]
    return Summary(
        photos=len(outcomes),
        accuracy=_mean(right),
        accuracy_interval=_interval(sum(right), len(right)),
        share_answered=_mean([outcome.answered for outcome in outcomes]),
        right_among_answered=_mean([outcome.right for outcome in outcomes if outcome.answered]),
        sick_answered_healthy=_answered_healthy(
            [outcome for outcome in outcomes if not is_healthy(outcome.example.label)]
        ),
    )


def _answered_healthy(outcomes: Sequence[Outcome]) -> float | None:
    return _mean([o.answered and is_healthy(str(o.result.label)) for o in outcomes])


def _confusion(outcomes: Sequence[Outcome]) -> Confusion:
    true = [outcome.example.label for outcome in outcomes]
    predicted = [str(outcome.result.label) for outcome in outcomes]
    labels = sorted({*true, *predicted})
    if len(labels) < 2:  # scikit-learn warns of one class, and refuses none.
        return Confusion(labels=labels, counts=[[len(true)] for _ in labels])
    counts = confusion_matrix(true, predicted, labels=labels)
    return Confusion(labels=labels, counts=counts.tolist())


def _per_class(confusion: Confusion) -> dict[str, ClassScores]:
    counts, scores = np.array(confusion.counts), {}
    for index, label in enumerate(confusion.labels):
        hits = int(counts[index, index])
        photos, named = int(counts[index].sum()), int(counts[:, index].sum())
        if photos:
            scores[label] = ClassScores(
                photos=photos,
                precision=hits / max(named, 1),
                precision_interval=_interval(hits, named),
                recall=hits / photos,
                recall_interval=_interval(hits, photos),
                f1=2 * hits / (photos + named),
            )
    return scores


def _grouped(
    outcomes: Sequence[Outcome], key: Callable[[Example], str]
) -> dict[str, list[Outcome]]:
    return dict(sorted(grouped(outcomes, lambda outcome: key(outcome.example)).items()))


def _mean(values: Sequence[float]) -> float | None:
    return sum(values) / len(values) if values else None
