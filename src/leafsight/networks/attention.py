"""Attention units, chosen by name. Each keeps the shape of its input."""

import math
from collections.abc import Callable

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
        row_means, column_means = F.avg_pool2d(x, (1, width)), F.avg_pool2d(x, (height, 1))
        joined = torch.cat((row_means, column_means.transpose(2, 3)), dim=2)
        rows, columns = self.squeeze(joined).split((height, width), dim=2)
        x = x * torch.sigmoid(self.row_gate(rows))
        return x * torch.sigmoid(self.column_gate(columns)).transpose(2, 3)


ATTENTION_UNITS: dict[str, Callable[[int], nn.Module]] = {
    "se": SqueezeExcitation,
    "eca": EfficientChannelAttention,
    "cbam": BlockAttention,
    "self-attention": SelfAttention,
}
# These give the same result however the positions are ordered.
BLIND_TO_POSITION = frozenset(("se", "eca", "self-attention"))
