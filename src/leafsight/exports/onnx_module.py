"""A model file's graph as a PyTorch module, so that any model file converts, without its run."""

import functools
from collections.abc import Callable
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional as F

from leafsight.errors import ModelError

_TYPES = {onnx.TensorProto.FLOAT: torch.float32, onnx.TensorProto.INT64: torch.int64}


def _padding(pads: list[int]) -> list[int]:
    if pads[:2] != pads[2:]:
        raise ModelError("This network pads unevenly, which the conversion does not cover.")
    return pads[:2]


def _conv(x: Tensor, weight: Tensor, bias: Tensor | None = None, **given: Any) -> Tensor:
    strides, dilations = given.get("strides", 1), given.get("dilations", 1)
    convolve = F.conv2d if x.ndim == 4 else F.conv1d
    padding = _padding(given.get("pads", [0] * 4)) if x.ndim == 4 else given["pads"][:1]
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


def _reshape(x: Any, shape: list[int], allowzero: int = 0) -> Any:
    if not isinstance(x, Tensor):
        return torch.tensor(x).reshape(shape).tolist()
    return x.reshape([x.shape[i] if n == 0 and not allowzero else n for i, n in enumerate(shape)])


def _slice(x: Any, starts: Any, ends: Any, axes: Any, steps: Any = None) -> Any:
    for start, end, axis, step in zip(starts, ends, axes, steps or [1] * len(axes), strict=True):
        kept = slice(start, end, step)
        x = x[(slice(None),) * (axis % x.ndim) + (kept,)] if isinstance(x, Tensor) else x[kept]
    return x


def _concat(*parts: Any, axis: int) -> Any:
    return torch.cat(parts, axis) if isinstance(parts[0], Tensor) else [n for p in parts for n in p]


def _split(x: Tensor, sizes: Any = None, axis: int = 0, num_outputs: int = 0) -> Any:
    return tuple(x.split(sizes, axis) if sizes else x.chunk(num_outputs, axis))


def _unsqueeze(x: Tensor, axes: list[int]) -> Tensor:
    return functools.reduce(
        torch.unsqueeze, sorted(axis % (x.ndim + len(axes)) for axis in axes), x
    )


def _reduction(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, axes, keepdims=1, **_: reduce(x, axes, bool(keepdims))


# Shapes and axes travel as Python lists, so that tracing sees them as constants.
_OPERATORS: dict[str, Callable[..., Any]] = {
    "Abs": torch.abs,
    "Add": lambda a, b: a + b,
    "AveragePool": _average_pool,
    "BatchNormalization": lambda x, scale, bias, mean, variance, epsilon=1e-5, **_: F.batch_norm(
        x, mean, variance, scale, bias, eps=epsilon
    ),
    "Cast": lambda x, to, **_: x.to(_TYPES[to]),
    "Clip": torch.clamp,
    "Concat": _concat,
    "Conv": _conv,
    "Div": lambda a, b: a / b,
    "Exp": torch.exp,
    "Expand": lambda x, shape: x.expand(torch.broadcast_shapes(x.shape, shape)),
    "Gemm": _gemm,
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdim=True),
    "HardSigmoid": lambda x, alpha=0.2, beta=0.5: F.relu6(x * (6 * alpha) + 6 * beta) / 6,
    "HardSwish": F.hardswish,
    "MatMul": torch.matmul,
    "MaxPool": _max_pool,
    "Mul": lambda a, b: a * b,
    "Pow": lambda x, power: x**power,
    "ReduceL2": _reduction(lambda x, axes, keep: (x * x).sum(axes, keep).sqrt()),
    "ReduceMax": _reduction(torch.amax),
    "ReduceMean": _reduction(torch.mean),
    "ReduceMin": _reduction(torch.amin),
    "ReduceSum": _reduction(torch.sum),
    "Relu": F.relu,
    "Reshape": _reshape,
    "Resize": _resize,
    "Shape": lambda x, start=0, end=None: list(x.shape[start:end]),
    "Sigmoid": torch.sigmoid,
    "Slice": _slice,
    "Softmax": lambda x, axis=-1: x.softmax(axis),
    "Split": _split,
    "Squeeze": lambda x, axes=None: x.squeeze(axes) if isinstance(x, Tensor) else x[0],
    "Sub": lambda a, b: a - b,
    "Transpose": lambda x, perm: x.permute(perm),
    "Unsqueeze": _unsqueeze,
}


class OnnxModule(nn.Module):
    """It covers the convolutional networks; a transformer needs operators that it lacks."""

    def __init__(self, content: bytes) -> None:
        super().__init__()
        graph = onnx.load_from_string(content).graph
        if lacking := sorted({node.op_type for node in graph.node} - set(_OPERATORS)):
            raise ModelError(f"This network uses {', '.join(lacking)}, which cannot be converted.")
        self.output_names = [output.name for output in graph.output]
        self._nodes = [
            (
                n.op_type,
                list(n.input),
                list(n.output),
                {a.name: helper.get_attribute_value(a) for a in n.attribute},
            )
            for n in graph.node
        ]
        self._plain: dict[str, Any] = {"": None}
        self._buffer_of = {}
        scales = {
            name for node in graph.node if node.op_type == "Resize" for name in node.input[1:]
        }
        for index, tensor in enumerate(graph.initializer):
            array = numpy_helper.to_array(tensor)
            if (
                array.ndim == 0
                or tensor.data_type == onnx.TensorProto.INT64
                or tensor.name in scales
            ):
                self._plain[tensor.name] = array.tolist()
            else:
                self._buffer_of[tensor.name] = f"tensor{index}"
                self.register_buffer(f"tensor{index}", torch.tensor(array))

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        values = {name: self.get_buffer(buffer) for name, buffer in self._buffer_of.items()}
        values |= self._plain | {"pixels": pixels}
        for operator, inputs, outputs, attributes in self._nodes:
            result = _OPERATORS[operator](*(values[name] for name in inputs), **attributes)
            values.update(
                zip(outputs, result if isinstance(result, tuple) else [result], strict=False)
            )
        return {name: values[name] for name in self.output_names}
