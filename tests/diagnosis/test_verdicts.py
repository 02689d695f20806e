from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafsight.diagnosis.model_file import Thresholds
from leafsight.diagnosis.plants import one_verdict
from leafsight.diagnosis.results import Diagnosis, Reading
from leafsight.diagnosis.verdicts import Judge
from leafsight.errors import UsageError

LABELS = {
    "healthy": "apple___healthy",
    "rust": "apple___rust",
    "scab": "apple___scab",
    "both": "apple___scab_and_frogeye",
    "blight": "Corn_(maize)___blight",
    "pepper": "pepper___healthy",
    "car": "other___not_a_leaf",
    "peach": "other___peach",
}
LIMITS = Thresholds(
    confidence=0.8, healthy_confidence=0.9, novelty=2, brightness=0.2, sharpness=0.1
)


def verdict(crop=None, novelty=1.0, brightness=0.5, sickness=None, limits=LIMITS, **shares):
    probabilities = np.array([shares.get(name, 1e-6) for name in LABELS], np.float32)
    reading = Reading(
        probabilities / probabilities.sum(), novelty, brightness, 0.5, sickness=sickness
    )
    return Judge(list(LABELS.values()), limits, crop).verdict(reading)


@pytest.mark.parametrize(
    ("shares", "name", "doubt"),
    [
        ({"rust": 85, "scab": 15}, "rust", None),
        ({"rust": 75, "scab": 25}, "rust", "close_call"),
        ({"healthy": 85, "scab": 15}, "healthy", "close_call"),
        ({"healthy": 95, "scab": 5}, "healthy", None),
        ({"blight": 99, "scab": 1}, "blight", "no_healthy_class"),
        ({"car": 90, "scab": 10}, "scab", "no_leaf"),
        ({"peach": 90, "scab": 10}, "scab", "unknown_crop"),
        ({"rust": 1, "novelty": 3}, "rust", "unfamiliar"),
        ({"rust": 70, "pepper": 30, "crop": "Apple"}, "rust", None),
        ({"rust": 5, "pepper": 95, "crop": "apple"}, "rust", "wrong_crop"),
        ({"rust": 1, "crop": "corn"}, "blight", "wrong_crop"),
    ],
)
def test_the_rules(shares, name, doubt):
    result = verdict(**shares)
    assert (result.label, result.doubt) == (LABELS[name], doubt)
    assert result.status == ("unsure" if doubt else "ok")
    assert bool(result.reason) == bool(doubt)


def test_doubt_about_frogeye_does_not_hide_the_scab():
    assert verdict(scab=45, both=50, rust=5).reason.startswith("Scab is there.")
    assert verdict(scab=35, both=35, rust=30).reason.startswith("Too close")


@pytest.mark.parametrize(
    ("shares", "health", "crop", "shortlist", "summary"),
    [
        ({"rust": 85, "scab": 15}, "sick", "apple", "rust", None),
        ({"healthy": 99, "scab": 1}, "healthy", "apple", "healthy", None),
        (
            {"rust": 60, "scab": 39, "healthy": 1},
            "sick",
            "apple",
            "rust scab",
            "Apple, sick: rust or scab",
        ),
        (
            {"rust": 60, "healthy": 40},
            "unknown",
            "apple",
            "rust healthy",
            "Apple; it may be healthy or sick",
        ),
        (
            {"rust": 60, "blight": 40},
            "sick",
            None,
            "rust blight",
            "Sick: apple rust or corn blight",
        ),
        ({"rust": 1, "novelty": 3}, "unknown", None, "rust", None),
        ({"blight": 99, "scab": 1}, "unknown", "corn", "blight", "Corn; it may be healthy or sick"),
        ({"car": 90, "scab": 10, "sickness": 1}, "unknown", None, "", None),
        (
            {"healthy": 55, "pepper": 45, "sickness": 0},
            "healthy",
            None,
            "healthy pepper",
            "Healthy",
        ),
        (
            {"rust": 1, "novelty": 3, "sickness": 1},
            "sick",
            None,
            "rust",
            "Sick, perhaps with something that I don't know",
        ),
    ],
)
def test_what_is_sure_is_told_when_the_condition_is_not(shares, health, crop, shortlist, summary):
    result = verdict(**shares)
    assert (result.health, result.crop, result.summary) == (health, crop, summary)
    assert result.shortlist == tuple(LABELS[name] for name in shortlist.split())


@pytest.mark.parametrize(
    ("sickness", "health"), [(0.05, "healthy"), (0.3, "unknown"), (0.95, "sick")]
)
def test_healthy_needs_evidence_of_health(sickness, health):
    result = verdict(healthy=1, sickness=sickness)
    assert (result.health, result.status == "ok") == (health, health == "healthy")
    assert verdict(healthy=1, sickness=sickness, novelty=3).health != "healthy"


def test_a_named_crop_is_believed_as_far_as_the_model_has_learned_to():
    trusting = replace(LIMITS, named_crop_odds=10, other_crops_weight=0.01)
    assert verdict("apple", rust=20, pepper=80, limits=trusting).status == "ok"
    assert verdict("apple", rust=2, pepper=98, limits=trusting).doubt == "wrong_crop"
    assert verdict("apple", rust=20, car=80, limits=trusting).doubt == "no_leaf"


def test_an_unknown_crop_lists_the_known():
    with pytest.raises(UsageError, match="apple, corn"):
        verdict(crop="other")


@given(st.fixed_dictionaries(dict.fromkeys(LABELS, st.floats(1e-4, 1).map(lambda x: x**4))))
def test_abstaining_changes_only_status_and_reason(shares):
    sure, unsure = verdict(**shares), verdict(brightness=0.0, **shares)
    assert (unsure.status, unsure.label, unsure.top) == ("unsure", sure.label, sure.top)
    assert not any(candidate.label.startswith("other___") for candidate in sure.top)


HEALTHY, RUST, SCAB = verdict(healthy=1), verdict(rust=85, healthy=15), verdict(scab=1)
UNREADABLE = Diagnosis("unreadable", reason="empty")


@pytest.mark.parametrize(
    ("photos", "status", "name"),
    [
        ([HEALTHY] * 20 + [RUST], "ok", "rust"),
        ([HEALTHY, HEALTHY, verdict(rust=60, healthy=40)], "unsure", "rust"),
        ([HEALTHY, verdict(healthy=1, novelty=5)], "unsure", "healthy"),
        ([HEALTHY, verdict(rust=1, brightness=0)], "ok", "healthy"),
        ([HEALTHY, UNREADABLE], "unsure", "healthy"),
        ([RUST, UNREADABLE], "ok", "rust"),
        ([HEALTHY, verdict(healthy=1, sickness=1)], "unsure", "healthy"),
        ([RUST, RUST, SCAB], "ok", "rust"),
        ([RUST, verdict(pepper=1)], "unsure", "rust"),
        ([UNREADABLE], "unreadable", None),
    ],
)
def test_one_verdict_for_a_plant(photos, status, name):
    for ordered in (photos, photos[::-1]):
        plant = one_verdict(ordered)
        assert (plant.status, plant.label, plant.photos) == (status, LABELS.get(name), (*ordered,))


def test_two_diseases_are_both_named():
    plant = one_verdict([RUST, SCAB, RUST, HEALTHY])
    assert plant.as_dict()["found"] == [LABELS["rust"], LABELS["scab"]]
    assert (plant.health, plant.summary) == ("sick", "Apple, sick: rust and scab")
    assert one_verdict([HEALTHY]).as_dict()["found"] == []


def test_one_sick_leaf_makes_a_sick_plant_even_without_a_name():
    plant = one_verdict([HEALTHY, verdict(healthy=60, rust=40), verdict(rust=55, scab=45)])
    assert (plant.health, plant.summary) == ("sick", "Apple, sick: rust or scab")
    assert one_verdict([HEALTHY, verdict(pepper=1)]).health == "unknown"
