"""Attention units, chosen by name. Each keeps the shape of its input."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def channel_means(x: Tensor) -> Tensor:
    # The gradient of `mean` comes back channels-first, which slows every layer before it.
    return x.sum((2, 3)) / (x.shape[2] * x.shape[3])


def _bottleneck(channels: int, ratio: int = 16) -> nn.Sequential:
    hidden = max(channels // ratio, 1)
    return nn.Sequential(
        nn.Linear(channels, hidden, bias=False), nn.ReLU(), nn.Linear(hidden, channels, bias=False)
    )


def _gate_channels(x: Tensor, logits: Tensor) -> Tensor:
    return x * logits.sigmoid()[:, :, None, None]


class SqueezeExcitation(nn.Module):
    """Hu, Shen and Sun, "Squeeze-and-Excitation Networks", 2018."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.excite = _bottleneck(channels)

    def forward(self, x: Tensor) -> Tensor:
        return _gate_channels(x, self.excite(channel_means(x)))


class EfficientChannelAttention(nn.Module):
    """Wang and others, "ECA-Net", 2020."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        kernel = int((math.log2(channels) + 1) / 2) // 2 * 2 + 1
        self.mix = nn.Conv1d(1, 1, kernel, padding=kernel // 2, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return _gate_channels(x, self.mix(channel_means(x)[:, None])[:, 0])


class BlockAttention(nn.Module):
    """Woo and others, "CBAM: Convolutional Block Attention Module", 2018."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.excite = _bottleneck(channels)
        self.spatial = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = _gate_channels(x, self.excite(channel_means(x)) + self.excite(x.amax((2, 3))))
        summary = torch.stack((x.mean(1), x.amax(1)), dim=1)
        return x * torch.sigmoid(self.spatial(summary))


class SelfAttention(nn.Module):
    """Zhang and others, "Self-Attention Generative Adversarial Networks", 2019."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query = nn.Conv2d(channels, channels // 8, 1)
        self.key = nn.Conv2d(channels, channels // 8, 1)
        self.value = nn.Conv2d(channels, channels, 1)
        self.gain = nn.Parameter(torch.zeros(1))

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (
            project(x).flatten(2).transpose(1, 2)[:, None]
            for project in (self.query, self.key, self.value)
        )
        # Equal widths select the kernel that never stores all pairs of positions.
        padding = (0, value.shape[-1] - query.shape[-1])
        attended = F.scaled_dot_product_attention(
            F.pad(query, padding).contiguous(),
            F.pad(key, padding).contiguous(),
            value.contiguous(),
            scale=1.0,
        )
        return x + self.gain * attended[:, 0].transpose(1, 2).unflatten(2, x.shape[2:])


def _row_and_column_means(x: Tensor) -> tuple[Tensor, Tensor]:
    return F.avg_pool2d(x, (1, x.shape[3])), F.avg_pool2d(x, (x.shape[2], 1))


# Autograd's own gradients of the next two are slow on a CPU, above all in bfloat16.
class _LineMeans(torch.autograd.Function):
    """The means of the rows, then of the columns, as one column."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.size = x.shape[2:]
        rows, columns = _row_and_column_means(x)
        return torch.cat((rows, columns.transpose(2, 3)), dim=2)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        height, width = ctx.size
        rows, columns = gradient.permute(0, 2, 3, 1).contiguous().split(ctx.size, dim=1)
        return (rows / width + columns.transpose(1, 2) / height).permute(0, 3, 1, 2)


class _LineGates(torch.autograd.Function):
    """A map times the sigmoids of its rows' and its columns' logits."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, row_logits: Tensor, column_logits: Tensor) -> Tensor:
        rows, columns = row_logits.sigmoid(), column_logits.sigmoid()
        ctx.save_for_backward(x, rows, columns)
        return (x * rows).mul_(columns)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, rows, columns = ctx.saved_tensors
        of_x = (gradient * rows).mul_(columns)
        of_rows, of_columns = _row_and_column_means(of_x * x)
        return of_x, of_rows * x.shape[3] * (1 - rows), of_columns * x.shape[2] * (1 - columns)


class CoordinateAttention(nn.Module):
    """Hou, Zhou and Feng, "Coordinate Attention for Efficient Mobile Network Design", 2021."""

    def __init__(self, channels: int, ratio: int = 32) -> None:
        super().__init__()
        hidden = max(channels // ratio, 8)
        self.squeeze = nn.Sequential(
            nn.Conv2d(channels, hidden, 1), nn.BatchNorm2d(hidden), nn.Hardswish()
        )
        self.row_gate = nn.Conv2d(hidden, channels, 1)
        self.column_gate = nn.Conv2d(hidden, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        height, width = x.shape[2:]
        rows, columns = self.squeeze(_LineMeans.apply(x)).split((height, width), dim=2)
        gated: Tensor = _LineGates.apply(
            x, self.row_gate(rows), self.column_gate(columns).transpose(2, 3)
        )
        return gated


ATTENTION_UNITS: dict[str, Callable[[int], nn.Module]] = {
    "se": SqueezeExcitation,
    "eca": EfficientChannelAttention,
    "cbam": BlockAttention,
    "self-attention": SelfAttention,
}
# These give the same result however the positions are ordered.
BLIND_TO_POSITION = frozenset(("se", "eca", "self-attention"))
