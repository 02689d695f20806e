import copy
import math

import pytest
import timm
import torch
from timm.layers.coord_attn import CoordAttn
from torch.nn import functional as F

from leafsight.networks.attention import CoordinateAttention
from leafsight.networks.published.fused_resnet import (
    FAMILY,
    FusedResNet,
    MultiScaleFusion,
    WeightedFusion,
)


@pytest.fixture(scope="module")
def resnet():
    torch.manual_seed(0)
    network = timm.create_model("resnet50", num_classes=9, zero_init_last=False)
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            torch.nn.init.uniform_(module.weight, 0.3, 0.8)
            torch.nn.init.normal_(module.bias, std=0.1)
    return network.eval()


@pytest.mark.parametrize("name", FAMILY)
@torch.no_grad()
def test_it_starts_out_as_the_network_it_was_given(resnet, name):
    fused = FusedResNet(copy.deepcopy(resnet), *FAMILY[name]).eval()
    x = torch.randn(2, 3, 96, 64)
    torch.testing.assert_close(fused(x), resnet(x), atol=1e-4, rtol=1e-4)
    units = sum(isinstance(module, CoordinateAttention) for module in fused.modules())
    assert units == (16 if name.startswith("ca-") else 0)


def test_the_new_parts_still_learn(resnet):
    fused = FusedResNet(copy.deepcopy(resnet), True, True).train()
    before = fused.fusion.weighted.learned()
    squeeze = fused.stage3[0].se.squeeze[0].weight
    optimizer = torch.optim.SGD(fused.parameters(), 0.01)
    for _ in range(2):
        optimizer.zero_grad()
        F.cross_entropy(fused(torch.randn(2, 3, 64, 64)), torch.tensor([0, 1])).backward()
        optimizer.step()
    assert all(value != before[name] for name, value in fused.fusion.weighted.learned().items())
    assert squeeze.grad.abs().sum() > 0


def test_coordinate_attention_equals_timms():
    ours, theirs = CoordinateAttention(512), CoordAttn(512, rd_ratio=1 / 32, se_factor=1, bias=True)
    pairs = zip(ours.state_dict().values(), theirs.state_dict().values(), strict=True)
    for own, other in pairs:
        own.copy_(other)
    x, weights = torch.randn(2, 512, 5, 7, requires_grad=True), torch.randn(2, 512, 5, 7)
    torch.testing.assert_close(ours(x), theirs(x))
    own, other = (
        torch.autograd.grad((unit(x) * weights).sum(), (x, *unit.parameters()))
        for unit in (ours, theirs)
    )
    torch.testing.assert_close(own, other, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_the_fusion_equations_on_a_worked_example():
    fusion = WeightedFusion(4)
    fusion.w.copy_(torch.tensor([math.log(n) for n in (1, 2, 3, 4)]))  # α = 0.1, 0.2, 0.3, 0.4
    fusion.beta.fill_(10), fusion.sigma.fill_(2), fusion.epsilon.fill_(0.5)
    maps = [
        torch.tensor(pair).view(1, 2, 1, 1) for pair in ([10.0, 0], [0, 5.0], [0, 10.0], [5.0, 0])
    ]
    # Ff = (3, 4), so FM = (0.6, 0.8), and Fc = 10 FM + 2 Ff + 0.5.
    assert fusion(maps).flatten().tolist() == pytest.approx([12.5, 16.5])


@torch.no_grad()
def test_the_fusion_equals_the_order_that_the_paper_describes():
    widths = (4, 8, 16, 32)
    fusion = MultiScaleFusion(widths)
    for parameter in fusion.parameters():
        parameter.normal_(std=0.3)
    stages = [torch.randn(2, w, side, side) for w, side in zip(widths, (16, 8, 4, 2), strict=True)]
    resampled = [F.adaptive_avg_pool2d(stage, 4) for stage in stages]
    fused = fusion.weighted([p(x) for p, x in zip(fusion.projections, resampled, strict=True)])
    expected = F.max_pool2d(fusion.merge(torch.cat((fused, resampled[3]), dim=1)), 2)
    torch.testing.assert_close(fusion(stages), expected)
