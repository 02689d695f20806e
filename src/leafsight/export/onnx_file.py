"""Turning a model graph into a model file, and checking that nothing changed on the way."""

import contextlib
import itertools
import logging
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from leafsight.datasets.examples import Example
from leafsight.diagnosis.memory import Memory
from leafsight.diagnosis.model import Model
from leafsight.diagnosis.model_file import ModelInfo, file_bytes
from leafsight.diagnosis.results import Floats
from leafsight.errors import TrainingError
from leafsight.export.calibration import Batches
from leafsight.export.graph import ModelGraph
from leafsight.photos.decoding import Pixels
from leafsight.support.iteration import grouped, in_turns, map_in_order
from leafsight.taxonomy.labels import is_no_leaf

REMEMBERED_OF_A_LABEL = 8  # Scenes without a leaf vary most, and get four times as many.
_OPSET = 18
# The largest difference allowed, as a share of the output's largest value.
_TOLERANCES = {"heatmaps": 0.05, "novelty": 0.02, "embedding": 0.02}
_TOLERANCE = 2e-3


def model_file_bytes(graph: ModelGraph, info: ModelInfo, photos: Pixels) -> bytes:
    """Fails unless ONNX Runtime reads `photos` as PyTorch does."""
    example = torch.zeros(2, info.framing.size, info.framing.size, 3, dtype=torch.uint8)
    with torch.no_grad():
        expected = graph.eval().outputs(torch.from_numpy(photos), heat=True)
    content = file_bytes(to_onnx(graph, example, {0: "batch"}, list(expected)), info)
    check_agreement(expected, Model(content), photos)
    return content


def with_calibration(content: bytes, temperature: float, offsets: Floats, info: ModelInfo) -> bytes:
    """For a file that was exported before its temperature and its labels' offsets were known."""
    model = onnx.load_from_string(content)
    graph = model.graph
    place = next(i for i, node in enumerate(graph.node) if "probabilities" in node.output)
    logits, graph.node[place].input[0] = graph.node[place].input[0], "calibrated"
    for name, value in (("temperature", temperature), ("offsets", offsets)):
        graph.initializer.append(numpy_helper.from_array(np.array(value, np.float32), name))
    graph.node.insert(place, helper.make_node("Add", ["cooled", "offsets"], ["calibrated"]))
    graph.node.insert(place, helper.make_node("Div", [logits, "temperature"], ["cooled"]))
    return file_bytes(model, info)


def with_memory(
    content: bytes, val: Sequence[Example], batches_of: Batches, info: ModelInfo
) -> bytes:
    """It remembers a few validation photos of each label, from each source in turn."""
    model = Model(content)
    chosen = []
    for part in grouped(val, lambda example: example.label).values():
        by_source = grouped(part, lambda example: example.source).values()
        chosen += in_turns(by_source)[: REMEMBERED_OF_A_LABEL * (1 + 3 * is_no_leaf(part[0].label))]
    readings = map_in_order(model.read, itertools.chain.from_iterable(batches_of(chosen)))
    rows = [Memory.of(e.label, r, taught=False) for e, r in zip(chosen, readings, strict=True)]
    info = replace(info, memory=Memory.joined(rows).pack())
    return file_bytes(onnx.load_from_string(content), info)


def to_onnx(
    graph: torch.nn.Module, example: torch.Tensor, free_axes: dict[int, Any], outputs: list[str]
) -> onnx.ModelProto:
    try:
        with quietly():
            program = torch.onnx.export(
                graph.eval(),
                (example,),
                input_names=["pixels"],
                output_names=outputs,
                dynamic_shapes=(free_axes,),
                opset_version=_OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = " ".join(str(error.__cause__ or error).split())[:200]
        raise TrainingError(f"PyTorch cannot export this network to ONNX: {cause}") from error
    assert program is not None
    return without_notes(program.model_proto)


def without_notes(proto: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter's notes hold stack traces, and so the folders of whoever trained the model."""
    parts = proto.graph
    del parts.value_info[:]
    for part in (parts, *parts.node, *parts.input, *parts.output, *parts.initializer):
        del part.metadata_props[:]
    return proto


def check_agreement(outputs: dict[str, torch.Tensor], model: Model, pixels: Pixels) -> None:
    readings = list(map(model.read, pixels))
    for name, output in outputs.items():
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
