"""Whether a photo is bright and sharp enough to judge."""

import torch
from torch import Tensor
from torch.nn import functional as F

_PATCHES = 8


def photo_quality(pixels: Tensor) -> tuple[Tensor, Tensor]:
    """Brightness and sharpness, each of the best patch: a background may be dark or soft."""
    grey = (pixels.float() @ (torch.tensor((0.299, 0.587, 0.114)) / 255))[:, None]
    patch = grey.shape[2] // _PATCHES
    brightness = F.avg_pool2d(grey, patch).amax((1, 2, 3))
    laplacian = torch.tensor([[[[0.0, 1, 0], [1, -4, 1], [0, 1, 0]]]])
    edges = F.avg_pool2d(F.conv2d(grey, laplacian).abs(), patch).amax((1, 2, 3))
    return brightness, edges / (brightness + 0.05)
