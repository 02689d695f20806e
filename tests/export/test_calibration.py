from pathlib import Path

import numpy as np
import pytest
import torch

from leafsight.datasets.examples import Example
from leafsight.diagnosis.results import Reading
from leafsight.export.calibration import fit_temperature, fit_thresholds
from leafsight.export.novelty import Distance, Novelty


def test_the_temperature_undoes_overconfidence():
    torch.manual_seed(0)
    logits = 2 * torch.randn(4000, 5)
    targets = torch.distributions.Categorical(logits=logits).sample()
    assert fit_temperature(3 * logits, targets) == pytest.approx(3, rel=0.08)


def test_a_few_right_answers_do_not_teach_certainty():
    logits, targets = 30 * torch.eye(3), torch.arange(3)
    assert (logits / fit_temperature(logits, targets)).softmax(1).max() < 0.9


def thresholds(*groups):
    """Each group is (count, source, true label, the probability given to rust)."""
    rows = [row for count, *row in groups for _ in range(count)]
    readings = [Reading(np.array([1 - rust, rust]), 1.0, 0.6, 0.2) for *_, rust in rows]
    examples = [Example(Path(), label, source=source) for source, label, _ in rows]
    return fit_thresholds(readings, examples, ["healthy", "rust"])


def test_easy_lab_photos_do_not_hide_mistakes_in_the_field():
    field = [(90, "field", "rust", 0.995), (10, "field", "healthy", 0.845)]
    assert thresholds((2000, "lab", "rust", 0.995), *field).confidence == 0.85
    assert thresholds((2000, "field", "rust", 0.995), *field).confidence == 0.7


def test_a_hard_source_does_not_silence_the_model():
    web = [(45, "web", "rust", 0.995), (5, "web", "healthy", 0.995), (50, "web", "healthy", 0.795)]
    assert thresholds((2000, "lab", "rust", 0.995), *web).confidence == 0.8


def test_a_weak_top_logit_adds_to_novelty():
    torch.manual_seed(0)
    pooled, logits = torch.rand(100, 16), 3 * torch.randn(100, 2)
    novelty = Novelty(Distance(pooled, torch.arange(100) % 2), pooled, logits)
    assert (novelty(pooled, logits - 5) > 1.2 * novelty(pooled, logits)).all()


def test_healthy_needs_more_evidence():
    easy = thresholds((100, "", "rust", 0.99))
    assert easy.healthy_confidence > easy.confidence
    assert thresholds((98, "", "rust", 0.99), (2, "", "rust", 0.045)).healthy_confidence == 0.96


def test_novelty_is_a_step_in_a_direction_that_training_never_took():
    torch.manual_seed(0)
    spread = torch.tensor([0.3] * 4 + [0.01] * 28)
    targets = torch.arange(600) % 2
    means = 1 + torch.eye(32)[targets + 10]
    novelty = Distance(means + spread * torch.randn(600, 32), targets)
    usual, unusual = novelty(means[:2] + 0.3 * torch.eye(32)[[0, 20]])
    assert usual < 1 < 5 < unusual
