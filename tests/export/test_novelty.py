import torch

from leafsight.export.novelty import Novelty


def test_novelty_is_low_near_any_kind_and_high_between_them():
    torch.manual_seed(0)
    kinds = torch.arange(300) % 3
    novelty = Novelty(torch.eye(16)[kinds] + 0.03 * torch.randn(300, 16), kinds)
    own = novelty(torch.eye(16)[:3])
    between, elsewhere = novelty(torch.stack((torch.eye(16)[:2].mean(0), torch.eye(16)[9])))
    assert own.max() < 0.01 < 0.3 < between < elsewhere
