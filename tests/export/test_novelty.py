import torch

from leafsight.export.novelty import Novelty


def test_novelty_is_a_step_in_a_direction_that_training_never_took():
    torch.manual_seed(0)
    spread = torch.tensor([0.3] * 2 + [0.01] * 30)
    targets, axes = torch.arange(600) % 2, torch.eye(32)
    means = axes[targets + 10]
    novelty = Novelty(means + spread * torch.randn(600, 32), list(map(str, targets.tolist())))
    usual, unusual = novelty(means[:2] + 0.5 * axes[[0, 20]])
    assert usual < 0.01 < 0.1 < unusual
