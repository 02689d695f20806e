from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from leafsight.datasets.examples import Example
from leafsight.diagnosis.results import Diagnosis
from leafsight.evaluation.scores import Outcome, score
from leafsight.support.intervals import wilson_interval

LABELS = ["1", "10", "2", "healthy"]


def outcome(label, predicted, status="ok", source=""):
    return Outcome(Example(Path(label), label, source=source), Diagnosis(status, predicted))


@pytest.mark.filterwarnings("ignore:A single label")
@given(st.lists(st.tuples(st.sampled_from(LABELS), st.sampled_from(LABELS)), min_size=1))
def test_figures_equal_scikit_learns(pairs):
    scores = score([outcome(*pair) for pair in pairs], LABELS, "test")
    true, predicted = zip(*pairs, strict=True)
    macro = precision_recall_fscore_support(
        true, predicted, labels=sorted(set(true)), average="macro", zero_division=0
    )
    assert scores.accuracy == pytest.approx(accuracy_score(true, predicted))
    assert (scores.macro_precision, scores.macro_recall, scores.macro_f1) == pytest.approx(
        macro[:3]
    )


@given(st.integers(0, 500), st.integers(0, 500))
def test_the_interval_equals_scipys(right, wrong):
    expected = binomtest(right, right + wrong + 1).proportion_ci(method="wilson")
    assert wilson_interval(right, right + wrong + 1) == pytest.approx(tuple(expected), abs=1e-6)


def test_abstaining_strangers_and_unreadable_photos():
    outcomes = [
        outcome("1", "1", source="lab"),
        outcome("1", "1", "unsure", source="field"),
        outcome("2", "healthy", source="field"),
        outcome("blight", "healthy"),
        outcome("blight", "1", "unsure"),
        outcome("2", None, "unreadable"),
    ]
    scores = score(outcomes, LABELS, "test")
    assert (scores.photos, scores.accuracy, scores.right_among_answered) == (3, 2 / 3, 0.5)
    assert scores.per_source["field"].sick_answered_healthy == 0.5
    assert scores.unknown_labels["blight"].share_answered == 0.5
    assert scores.unreadable == ["2"]
