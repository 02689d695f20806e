"""The ONNX operators of our convolutional networks, in PyTorch."""

from collections.abc import Callable
from typing import Any

import onnx
import torch
from torch import Tensor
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
    "Exp": torch.exp,
    "Expand": lambda x, shape: x.expand(torch.broadcast_shapes(x.shape, shape)),
    "Gather": _gather,
    "GatherND": _gather_nd,
    "Gemm": _gemm,
    "HardSigmoid": lambda x, alpha=0.2, beta=0.5: F.relu6(x * (6 * alpha) + 6 * beta) / 6,
    "HardSwish": F.hardswish,
    "MatMul": torch.matmul,
    "MaxPool": _max_pool,
    "Mul": lambda a, b: a * b,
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
    "Sub": lambda a, b: a - b,
    "Transpose": lambda x, perm: x.permute(perm),
    "Unsqueeze": _unsqueeze,
    "Where": torch.where,
}
