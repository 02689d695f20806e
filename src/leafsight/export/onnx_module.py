"""A model file's graph as a PyTorch module, so that any model file converts, without its run."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxscript import optimizer
from torch import Tensor, nn
from torch.nn import functional as F

from leafsight.errors import ModelError

_TYPES = {onnx.TensorProto.FLOAT: torch.float32, onnx.TensorProto.INT64: torch.int64}
_ANY_SIZE = 2**31


def _padding(pads: list[int]) -> list[int]:
    if pads[:2] != pads[2:]:
        raise ModelError("This network pads unevenly, which the conversion does not cover.")
    return pads[:2]


def _conv(x: Tensor, weight: Tensor, bias: Tensor | None = None, **given: Any) -> Tensor:
    strides, dilations = given.get("strides", 1), given.get("dilations", 1)
    convolve = F.conv2d if x.ndim == 4 else F.conv1d
    pads = given.get("pads", [0] * 2 * (x.ndim - 2))
    padding = pads[: x.ndim - 2]
    if padding != pads[x.ndim - 2 :]:  # As networks that come from TensorFlow do.
        x, padding = _pad(x, [0, 0, *padding, 0, 0, *pads[x.ndim - 2 :]]), [0] * len(padding)
    return convolve(x, weight, bias, strides, padding, dilations, given.get("group", 1))


def _max_pool(x: Tensor, **given: Any) -> Tensor:
    window = given["kernel_shape"], given["strides"], _padding(given["pads"])
    return F.max_pool2d(x, *window, ceil_mode=bool(given.get("ceil_mode")))


def _average_pool(x: Tensor, **given: Any) -> Tensor:
    window = given["kernel_shape"], given["strides"], _padding(given["pads"])
    return F.avg_pool2d(
        x, *window, bool(given.get("ceil_mode")), bool(given.get("count_include_pad"))
    )


def _gemm(a: Tensor, b: Tensor, c: Tensor | None = None, **given: Any) -> Tensor:
    return F.linear(a.T if given.get("transA") else a, b if given.get("transB") else b.T, c)


def _resize(x: Tensor, _: Any, scales: Any = None, sizes: Any = None, **given: Any) -> Tensor:
    size = sizes[2:] if sizes else [int(n * s) for n, s in zip(x.shape, scales, strict=True)][2:]
    mode = {b"nearest": "nearest", b"linear": "bilinear"}[given["mode"]]
    return F.interpolate(x, size, mode=mode)


def _reshape(x: Tensor, shape: list[int], allowzero: int = 0) -> Tensor:
    return x.reshape([x.shape[i] if n == 0 and not allowzero else n for i, n in enumerate(shape)])


def _along(x: Tensor, axis: int, places: int | slice | Tensor) -> Tensor:
    return x[(slice(None),) * (axis % x.ndim) + (places,)]


def _slice(x: Tensor, starts: Any, ends: Any, axes: Any, steps: Any = None) -> Tensor:
    for start, end, axis, step in zip(starts, ends, axes, steps or [1] * len(axes), strict=True):
        x = _along(x, axis, slice(start, end, step))
    return x


def _gather(x: Tensor, indices: Any, axis: int = 0) -> Tensor:
    return _along(x, axis, indices if isinstance(indices, int) else torch.tensor(indices))


def _gather_nd(x: Tensor, indices: Any, batch_dims: int = 0) -> Tensor:
    return x[torch.tensor(indices).unbind(-1)]


def _pad(x: Tensor, pads: list[int], value: float | None = None, **_: Any) -> Tensor:
    pairs = zip(pads[: x.ndim], pads[x.ndim :], strict=True)
    return F.pad(x, [edge for pair in reversed(list(pairs)) for edge in pair], value=value)


def _unsqueeze(x: Tensor, axes: list[int]) -> Tensor:
    for axis in sorted(axis % (x.ndim + len(axes)) for axis in axes):
        x = x.unsqueeze(axis)
    return x


def _split(x: Tensor, sizes: Any = None, axis: int = 0, num_outputs: int = 0) -> Any:
    return tuple(x.split(sizes, axis) if sizes else x.chunk(num_outputs, axis))


def _top_k(x: Tensor, k: list[int], **_: Any) -> tuple[Tensor]:
    """The values, along the last axis. By ranks, as LiteRT cannot run the sort of `topk`."""
    own, rivals, places = x[..., :, None], x[..., None, :], torch.arange(x.shape[-1])
    ahead = (rivals > own) | ((rivals == own) & (places < places[:, None]))
    ranks = ahead.float().sum(-1, keepdim=True)
    return ((own * (ranks == torch.arange(k[0]).float())).sum(-2),)


def _reduction(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, axes, keepdims=1, **_: reduce(x, axes, bool(keepdims))


# Shapes and axes travel as Python lists, so that tracing sees them as constants.
OPERATORS: dict[str, Callable[..., Any]] = {
    "Abs": torch.abs,
    "Add": lambda a, b: a + b,
    "AveragePool": _average_pool,
    "BatchNormalization": lambda x, scale, bias, mean, variance, epsilon=1e-5, **_: F.batch_norm(
        x, mean, variance, scale, bias, eps=epsilon
    ),
    "Cast": lambda x, to, **_: x.to(_TYPES[to]),
    "Clip": torch.clamp,
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Conv": _conv,
    "Div": lambda a, b: a / b,
    # The products of a transformer in 8 bits convert as products in floating point.
    "DynamicQuantizeLinear": lambda x: (x, 1.0, 0),
    "Erf": torch.erf,
    "Exp": torch.exp,
    "Expand": lambda x, shape: x.expand(torch.broadcast_shapes(x.shape, shape)),
    "Gather": _gather,
    "GatherND": _gather_nd,
    "Gemm": _gemm,
    "HardSigmoid": lambda x, alpha=0.2, beta=0.5: F.relu6(x * (6 * alpha) + 6 * beta) / 6,
    "HardSwish": F.hardswish,
    "LayerNormalization": lambda x, scale, bias, epsilon=1e-5, **_: F.layer_norm(
        x, scale.shape, scale, bias, epsilon
    ),
    "Log": torch.log,
    "MatMul": torch.matmul,
    "MatMulInteger": lambda x, weights, _: x @ weights,
    "Max": torch.maximum,
    "MaxPool": _max_pool,
    "Min": torch.minimum,
    "Mul": lambda a, b: a * b,
    "Neg": torch.neg,
    "Pad": _pad,
    "Pow": lambda x, power: x**power,
    "ReduceL2": _reduction(lambda x, axes, keep: (x * x).sum(axes, keep).sqrt()),
    "ReduceMax": _reduction(torch.amax),
    "ReduceMean": _reduction(torch.mean),
    "ReduceMin": _reduction(torch.amin),
    "ReduceSum": _reduction(torch.sum),
    "Relu": F.relu,
    "Reshape": _reshape,
    "Resize": _resize,
    "Sigmoid": torch.sigmoid,
    "Slice": _slice,
    "Softmax": lambda x, axis=-1: x.softmax(axis),
    "Split": _split,
    "Squeeze": lambda x, axes: x.squeeze(axes),
    "Sub": lambda a, b: a - b,
    "TopK": _top_k,
    "Transpose": lambda x, perm: x.permute(perm),
    "Unsqueeze": _unsqueeze,
    "Where": torch.where,
}


class OnnxModule(nn.Module):
    """For one photo at a time."""

    def __init__(self, content: bytes) -> None:
        super().__init__()
        graph = _for_one_photo(content)
        self.operators = {node.op_type for node in graph.node}
        if lacking := sorted(self.operators - OPERATORS.keys()):
            raise ModelError(f"This network uses {', '.join(lacking)}, which cannot be converted.")
        self._output_names = [output.name for output in graph.output]
        self._nodes = [
            (n.op_type, list(n.input), list(n.output), _attributes(n)) for n in graph.node
        ]
        self._plain: dict[str, Any] = {"": None}
        self._buffer_of = {}
        scales = {name for n in graph.node if n.op_type == "Resize" for name in n.input[1:]}
        for index, tensor in enumerate(graph.initializer):
            array = numpy_helper.to_array(tensor)
            array = array.astype(np.float32) if array.dtype == np.int8 else array
            if array.ndim == 0 or array.dtype.kind == "i" or tensor.name in scales:
                self._plain[tensor.name] = array.tolist()
            else:
                self._buffer_of[tensor.name] = f"tensor{index}"
                self.register_buffer(f"tensor{index}", torch.tensor(array))

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        values = {name: self.get_buffer(buffer) for name, buffer in self._buffer_of.items()}
        values |= self._plain | {"pixels": pixels}
        for operator, inputs, outputs, attributes in self._nodes:
            result = OPERATORS[operator](*(values[name] for name in inputs), **attributes)
            results = result if isinstance(result, tuple) else (result,)
            values.update(zip(outputs, results, strict=False))
        return {name: values[name] for name in self._output_names}


def _for_one_photo(content: bytes) -> onnx.GraphProto:
    """With every shape known, all arithmetic on shapes, and on 8-bit weights, folds away."""
    model = onnx.load_from_string(content)
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.shape.dim[0].dim_value = 1
    folded = optimizer.optimize(
        model, num_iterations=5, input_size_limit=_ANY_SIZE, output_size_limit=_ANY_SIZE
    )
    return folded.graph


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
