from pathlib import Path

import numpy as np
import pytest

from leafsight.datasets.examples import Example
from leafsight.diagnosis.results import Reading
from leafsight.fitting.predictions import Labels, Prediction, judged, score_verdicts
from leafsight.fitting.regression import softmax
from leafsight.fitting.thresholds import (
    AT_HOME,
    IN_NEW_PLACES,
    fit_healthy_offset,
    fit_temperature,
    fit_thresholds,
    recalibrated,
)

HEALTHY, RUST, SCAB = (f"apple___{name}" for name in ("healthy", "rust", "scab"))


def of_logits(logits, targets):
    labels = Labels([str(number) for number in range(logits.shape[1])])
    return [
        Prediction(Example(Path(), str(target)), Reading(row, 1.0, 0.5, 0.5), labels)
        for row, target in zip(softmax(logits), targets, strict=True)
    ]


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(4000, 5))
    targets = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    assert fit_temperature(of_logits(3 * logits, targets)) == pytest.approx(3, rel=0.08)


def test_a_few_right_answers_do_not_teach_certainty():
    predictions = of_logits(30 * np.eye(3), range(3))
    cooled = recalibrated(predictions, fit_temperature(predictions))
    assert max(prediction.reading.probabilities.max() for prediction in cooled) < 0.9


def test_the_offset_undoes_a_bias_against_healthy():
    rng, labels = np.random.default_rng(0), Labels([HEALTHY, RUST, SCAB])
    logits = 2 * rng.normal(size=(4000, 3))
    targets = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    predictions = [
        Prediction(Example(Path(), labels.names[target]), Reading(row, 1.0, 0.5, 0.5), labels)
        for row, target in zip(softmax(logits - [1.5, 0, 0]), targets, strict=True)
    ]
    assert fit_healthy_offset(predictions) == pytest.approx(1.5, abs=0.15)


def at_home(*groups):
    """Each group is (count, source, true label, the probability given to rust)."""
    labels, predictions = Labels(["healthy", "rust"]), []
    for count, source, label, rust in groups:
        reading = Reading(np.array([1 - rust, rust]), 1.0, 0.6, 0.2)
        predictions += [Prediction(Example(Path(), label, source=source), reading, labels)] * count
    return fit_thresholds(predictions, AT_HOME)


def test_easy_lab_photos_do_not_hide_mistakes_in_the_field():
    field = [(90, "field", "rust", 0.995), (10, "field", "healthy", 0.845)]
    assert at_home((2000, "lab", "rust", 0.995), *field).confidence == 0.85
    assert at_home((2000, "field", "rust", 0.995), *field).confidence == 0.7


def test_a_hard_source_does_not_silence_the_model():
    web = [(45, "web", "rust", 0.995), (5, "web", "healthy", 0.995), (50, "web", "healthy", 0.795)]
    assert at_home((2000, "lab", "rust", 0.995), *web).confidence == 0.8


def test_healthy_needs_more_evidence():
    easy = at_home((100, "", "rust", 0.99))
    assert easy.healthy_confidence > easy.confidence
    assert at_home((98, "", "rust", 0.99), (2, "", "rust", 0.045)).healthy_confidence == 0.96


def in_new_places(*groups, single_source=()):
    """Each group is (count, source, true label, the probability given to rust against scab)."""
    labels, predictions = Labels([HEALTHY, RUST, SCAB], single_source), []
    for count, source, label, rust in groups:
        reading = Reading(np.array([0, rust, 1 - rust]), 1.0, 0.5, 0.5, sickness=1.0)
        predictions += [Prediction(Example(Path(), label, source=source), reading, labels)] * count
    thresholds = fit_thresholds(predictions, IN_NEW_PLACES)
    return thresholds, score_verdicts(judged(predictions, thresholds, crop_given=False))


def test_a_large_easy_source_does_not_hide_a_small_ones_errors():
    thresholds, _ = in_new_places((900, "lab", RUST, 0.995), (25, "field", SCAB, 0.845))
    assert thresholds.confidence == 0.85


def test_one_source_that_is_sure_and_wrong_does_not_silence_the_model():
    good = [(100, f"site {number}", RUST, 0.9) for number in range(6)]
    _, scores = in_new_places(*good, (75, "noisy", RUST, 0.9995), (25, "noisy", SCAB, 0.9995))
    assert scores.answered == pytest.approx(1)


def test_the_shortlist_is_as_long_as_the_truth_needs():
    thresholds, scores = in_new_places((70, "a", RUST, 0.8), (30, "a", SCAB, 0.8))
    assert (thresholds.shortlist, scores.shortlist_holds) == (0.2, pytest.approx(1))


def test_an_unknown_disease_raises_the_confidence_needed():
    known = (200, "a", RUST, 0.99)
    assert in_new_places(known)[0].confidence == 0.6
    assert in_new_places(known, (4, "a", "apple___blotch", 0.895))[0].confidence == 0.9


def test_a_disease_with_one_source_needs_more_evidence():
    groups = (50, "a", RUST, 0.7), (50, "a", SCAB, 0.3)
    assert in_new_places(*groups)[1].answered == pytest.approx(1)
    assert in_new_places(*groups, single_source=[SCAB])[1].answered == pytest.approx(0.5)
    train = [(HEALTHY, "a"), (RUST, "a"), (RUST, "b"), (SCAB, "b"), ("other___weeds", "c")]
    labels = Labels.learned_from(Example(Path(), label, source=s) for label, s in train)
    assert labels.single_source == [SCAB]


def test_among_many_sources_one_unknown_crop_may_pass_for_a_known_one():
    good = [(50, f"site {number}", RUST, 0.9) for number in range(8)]
    pear, quince = ((100, crop, f"{crop}___rust", 0.945) for crop in ("pear", "quince"))
    assert in_new_places(*good, pear)[0].confidence == 0.6
    assert in_new_places(*good[:3], pear)[0].confidence == 0.95
    assert in_new_places(*good, pear, quince)[0].confidence == 0.95
