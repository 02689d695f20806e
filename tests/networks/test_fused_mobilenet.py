import pytest
import torch

from leafsight.networks.catalogue import build_network


@pytest.mark.parametrize(("name", "side"), [("mobilenet-plain", 7), ("ca-mobilenet-fused", 14)])
def test_the_last_map_and_that_every_weight_takes_part(name, side):
    torch.manual_seed(0)
    network, pixels = (
        build_network(name, 3),
        torch.randint(256, (2, 224, 224, 3), dtype=torch.uint8),
    )
    assert network.features(pixels).shape[2:] == (side, side)
    torch.nn.init.normal_(network.last_layer().weight)
    network(pixels).square().sum().backward()
    assert all(p.grad.abs().sum() > 0 for p in network.parameters() if p.ndim > 1)
