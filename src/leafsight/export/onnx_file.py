"""Turning a model graph into a model file, and checking that nothing changed on the way."""

import contextlib
import logging
import warnings
from collections.abc import Iterator

import numpy as np
import onnx
import torch

from leafsight.diagnosis.model import Model
from leafsight.diagnosis.model_file import ModelInfo, metadata_for, with_checksum
from leafsight.errors import TrainingError
from leafsight.export.graph import JoinedGraph, ModelGraph
from leafsight.photos.decoding import Pixels

_OPSET = 18
# The largest difference allowed, as a share of the output's largest value.
_TOLERANCES = {"heatmaps": 0.05, "novelty": 0.02, "embedding": 0.02}
_TOLERANCE = 2e-3


def model_file_bytes(graph: ModelGraph | JoinedGraph, info: ModelInfo, photos: Pixels) -> bytes:
    """Fails unless ONNX Runtime reads `photos` as PyTorch does."""
    proto = _to_onnx(graph, info.framing.size)
    onnx.helper.set_model_props(proto, metadata_for(info))
    content = with_checksum(proto.SerializeToString())
    check_agreement(graph, Model(content), photos)
    return content


def _to_onnx(graph: ModelGraph | JoinedGraph, size: int) -> onnx.ModelProto:
    try:
        with quietly():
            program = torch.onnx.export(
                graph.eval(),
                (torch.zeros(2, size, size, 3, dtype=torch.uint8),),
                input_names=["pixels"],
                output_names=graph.output_names,
                dynamic_shapes=({0: "batch"},),
                opset_version=_OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = " ".join(str(error.__cause__ or error).split())[:200]
        raise TrainingError(f"PyTorch cannot export this network to ONNX: {cause}") from error
    assert program is not None
    proto: onnx.ModelProto = program.model_proto
    # The exporter's notes hold stack traces, and so the folders of whoever trained the model.
    parts = proto.graph
    del parts.value_info[:]
    for part in (parts, *parts.node, *parts.input, *parts.output, *parts.initializer):
        del part.metadata_props[:]
    return proto


@torch.no_grad()
def check_agreement(graph: ModelGraph | JoinedGraph, model: Model, pixels: Pixels) -> None:
    readings = list(map(model.read, pixels))
    for name, output in zip(graph.output_names, graph(torch.from_numpy(pixels)), strict=True):
        expected, exported = output.numpy(), np.array([getattr(r, name) for r in readings])
        difference = np.abs(exported - expected).max()
        allowed = _TOLERANCES.get(name, _TOLERANCE) * np.abs(expected).max() + 1e-5
        if not difference <= allowed:
            raise TrainingError(
                f"ONNX Runtime and PyTorch disagree on validation photos: {name} differs by "
                f"{difference:.3g}. No model file was written."
            )


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """The exporter warns of its own internals, which a user can do nothing about."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(logging.NOTSET)
