import drawn
import numpy as np
import pytest
import pytorch_grad_cam
import torch

from leafsight.errors import UsageError
from leafsight.networks.cam import activation_maps
from leafsight.networks.catalogue import build_network

REFERENCES = {"grad-cam": pytorch_grad_cam.GradCAM, "xgrad-cam": pytorch_grad_cam.XGradCAM}
PIXELS = torch.tensor(np.stack([drawn.leaf(seed=seed, side=64) for seed in range(2)]))


@pytest.mark.parametrize("method", REFERENCES)
@pytest.mark.parametrize(
    ("name", "layer", "same_layer"),
    [
        ("model-lite", None, "stage4"),
        ("model-lite", "stage2", "stage2"),
        ("squeezenet-1.1", "features.7", "features.7"),
        ("ca-resnet50-wamsff", None, "fusion"),
    ],
)
def test_maps_equal_the_grad_cam_packages(method, name, layer, same_layer, trained_run):
    torch.manual_seed(1)
    network = build_network(name, 4).eval()
    if name == "model-lite":
        network = trained_run.best_network()
    _, ours = activation_maps(network, PIXELS, method, layer)
    with REFERENCES[method](network.body, [network.layer(same_layer)]) as reference:
        reference.get_target_width_height = lambda _: None  # Compare before any resizing.
        theirs = reference(network.standardise(PIXELS), targets=None)
    assert ours.amax() > 0
    ours = ours - ours.amin((1, 2), keepdim=True)
    ours = ours / (ours.amax((1, 2), keepdim=True) + 1e-7)  # The package scales twice.
    np.testing.assert_allclose(ours / (ours.amax((1, 2), keepdim=True) + 1e-7), theirs, atol=2e-3)


def test_a_transformer_is_mapped_where_its_patches_still_count():
    torch.manual_seed(0)
    _, maps = activation_maps(build_network("vit_tiny_patch16_224", 3, size=64), PIXELS)
    assert maps.shape == (2, 4, 4)
    assert maps.amax() > 0


@pytest.mark.parametrize(("layer", "cause"), [("nope", "stage4"), ("classifier", "no positions")])
def test_a_wrong_layer(layer, cause):
    with pytest.raises(UsageError, match=cause):
        activation_maps(build_network("model-lite", 3), PIXELS, layer=layer)
