"""A model file with 8-bit weights.

Activations stay in floating point. Rounding them is what ruins depthwise networks, and it makes
these small ones no faster. A runtime expands the weights once, as it loads the file.
"""

import itertools
import string
from collections.abc import Iterator

import numpy as np
import onnx
from onnx import helper, numpy_helper

from leafsight.diagnosis.model_file import ModelInfo, file_bytes

_FLOAT = onnx.TensorProto.FLOAT
_STEPS = 127
_FEWEST_WEIGHTS = 256  # Below this, the extra nodes outweigh the saving.
_LARGE_FILE_BYTES = 40 * 10**6
_WEIGHTS_OF_A_LARGE_LAYER = 75_000


def compact_file_bytes(content: bytes, info: ModelInfo) -> bytes:
    """A large file with only its large layers in 8 bits: they hold most weights and mind least."""
    if len(content) <= _LARGE_FILE_BYTES:
        return content
    return int8_file_bytes(content, info, _WEIGHTS_OF_A_LARGE_LAYER)


def int8_file_bytes(content: bytes, info: ModelInfo, fewest: int = _FEWEST_WEIGHTS) -> bytes:
    model = onnx.load_from_string(content)
    graph = model.graph
    convolved = {node.input[1] for node in graph.node if node.op_type == "Conv"}
    expansions = []
    for tensor in list(graph.initializer):
        weights = numpy_helper.to_array(tensor)
        if weights.dtype != np.float32 or weights.size < fewest:
            continue
        name = tensor.name
        if weights.ndim == 4 and name not in convolved:  # The scales of a layer in 8 bits.
            continue
        if name in convolved:
            largest = np.abs(weights).max(tuple(range(1, weights.ndim)), keepdims=True)
            scales = np.maximum(largest, 1e-20) / _STEPS
            stored = (weights / scales).round().astype(np.int8)
            graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scales"))
            expansions += [
                helper.make_node("Cast", [f"{name}.stored"], [f"{name}.steps"], to=_FLOAT),
                helper.make_node("Mul", [f"{name}.steps", f"{name}.scales"], [name]),
            ]
        else:  # The last layer, and the novelty's small differences of large sums.
            stored = weights.astype(np.float16)
            expansions.append(helper.make_node("Cast", [f"{name}.stored"], [name], to=_FLOAT))
        tensor.CopyFrom(numpy_helper.from_array(stored, f"{name}.stored"))
    nodes = [*expansions, *graph.node]
    del graph.node[:]
    graph.node.extend(nodes)
    _shorten_names(graph)
    return file_bytes(model, info)


def _shorten_names(graph: onnx.GraphProto) -> None:
    """In a file this small, names take as much room as the weights."""
    names = {value.name: value.name for value in (*graph.input, *graph.output)} | {"": ""}
    fresh = _short_names()

    def short(name: str) -> str:
        if name not in names:
            names[name] = next(fresh)
        return names[name]

    for tensor in graph.initializer:
        tensor.name = short(tensor.name)
    for node in graph.node:
        node.ClearField("name")
        node.input[:], node.output[:] = map(short, list(node.input)), map(short, list(node.output))


def _short_names() -> Iterator[str]:
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_uppercase, repeat=length))
