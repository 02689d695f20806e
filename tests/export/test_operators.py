"""Model files in PyTorch, which is how they reach LiteRT."""

from pathlib import Path

import drawn
import numpy as np
import pytest
import torch
from graphs import PIXELS, untrained_graph
from torch import nn

import leafsight
from leafsight.diagnosis.loading import model_bytes
from leafsight.diagnosis.model import Model
from leafsight.errors import ModelError
from leafsight.export.int8 import int8_file_bytes
from leafsight.export.novelty import Guard
from leafsight.export.onnx_file import model_file_bytes
from leafsight.export.onnx_module import OPERATORS, OnnxModule
from leafsight.networks import patch_transformer
from leafsight.networks.attention import ATTENTION_UNITS, CoordinateAttention
from leafsight.networks.baselines import Chain
from leafsight.networks.catalogue import build_network
from leafsight.networks.network import Network


def file_of(info, *layers):
    torch.manual_seed(0)
    parts = nn.ModuleDict({"features": nn.Sequential(nn.Conv2d(3, 16, 3, 4), *layers)})
    parts["fc"] = nn.Linear(16, 3)
    network = Network(Chain(parts, ("pool", "flatten", "fc")))
    graph = untrained_graph(network)
    stem = Network(Chain(nn.ModuleDict({"features": nn.Conv2d(3, 4, 8, 8)}), ()))
    graph.guard = Guard(stem, 48, np.zeros(4, "f4"), np.eye(4, dtype="f4"), np.ones(4, "f4"), 0.0)
    return model_file_bytes(graph, info, PIXELS)


@pytest.fixture(scope="module")
def files(model, toy_data, tmp_path_factory):
    """The bundled models, a taught one, and one with the layers that only other networks have."""
    attention = {name: unit(16) for name, unit in ATTENTION_UNITS.items()}
    attention["eca"].mix = nn.Conv1d(1, 1, 257, padding=128)  # Large enough for 8 bits.
    nn.init.ones_(attention["self-attention"].gain)
    others = (nn.ReLU(), nn.BatchNorm2d(16), nn.AdaptiveAvgPool2d(6), CoordinateAttention(16))
    odd = file_of(model.info, *attention.values(), *others)
    bundled = {name: model_bytes(name) for name in ("crops", "crops-small", "lite20")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(patch_transformer, "BACKBONE", "test_vit")
        transformer = build_network(patch_transformer.NAME, 3, size=64)
    for weight in transformer.body.head.parameters():
        nn.init.normal_(weight, std=0.1)
    transformer.body.head.share_among(model.labels)
    taught = leafsight.teach(toy_data, tmp_path_factory.mktemp("taught") / "m.onnx", model=model)
    return bundled | {
        "taught": taught.file.read_bytes(),
        "odd": odd,
        "transformer": model_file_bytes(untrained_graph(transformer), model.info, PIXELS),
        "stored": model_bytes(Path(__file__).parent.parent / "stored/run-format-3/finished"),
        "odd in 8 bits": int8_file_bytes(odd, model.info),
    }


def test_pytorch_computes_what_onnx_runtime_does_with_every_operator(files):
    used = set()
    for kind, content in files.items():
        # The default rounds its activations to 8 bits, and its conversion does not.
        allowed = 0.06 if kind == "crops" else 0.005
        model, module = Model(content), OnnxModule(content)
        pixels = np.array(drawn.lab_leaf(side=model.info.framing.size))
        expected = model.read(pixels)
        for name, [value] in module(torch.from_numpy(pixels)[None]).items():
            if not name.startswith("untaught_"):
                np.testing.assert_allclose(value, getattr(expected, name), rtol=0.01, atol=allowed)
        used |= module.operators
    assert used == set(OPERATORS)


def test_a_lacking_operator_is_named(model):
    with pytest.raises(ModelError, match="uses Tanh, which cannot"):
        OnnxModule(file_of(model.info, nn.Tanh()))
