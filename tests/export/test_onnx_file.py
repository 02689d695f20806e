import numpy as np
import pytest
import torch
from graphs import PIXELS, untrained_graph

from leafsight.diagnosis.model import Model
from leafsight.errors import TrainingError
from leafsight.export.onnx_file import check_agreement, model_file_bytes
from leafsight.networks.cam import activation_maps
from leafsight.networks.catalogue import build_network


@pytest.mark.parametrize(
    ("name", "has_heatmaps"),
    [
        ("mobilenet-v3-small", True),
        ("ca-mobilenet-fused", True),
        ("model-lite-self-attention", True),
        ("squeezenet-1.1", False),
    ],
)
def test_other_networks_export_with_grad_cam_where_it_is_possible(model, name, has_heatmaps):
    torch.manual_seed(0)
    graph = untrained_graph(build_network(name, 3, size=64))
    exported = Model(model_file_bytes(graph, model.info, PIXELS))
    assert exported.has_heatmaps == has_heatmaps
    if has_heatmaps:
        _, expected = activation_maps(graph.network, torch.tensor(PIXELS))
        maps = np.stack([r.heatmaps[r.probabilities.argmax()] for r in map(exported.read, PIXELS)])
        scale = expected[0].numel()  # Grad-CAM averages the gradient over positions.
        np.testing.assert_allclose(maps.clip(0), expected * scale, atol=0.05 * maps.max())


def test_disagreement_fails_the_export(model):
    with torch.no_grad():
        outputs = untrained_graph(build_network("model-lite", 3)).outputs(torch.tensor(PIXELS))
    with pytest.raises(TrainingError, match="disagree"):
        check_agreement(outputs, model, PIXELS)
