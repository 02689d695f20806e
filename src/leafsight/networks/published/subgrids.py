"""A dilation-2 convolution, computed as a plain one on the four interleaved sub-grids.

The backward pass of a dilated depthwise convolution has no fast CPU kernel; the plain one has.
The sub-grids are stacked along the height, so a photo stays one row of the batch, and every
layer that ignores position (batch norm, 1×1 convolutions, pooling, channel gates) is unchanged.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def stack_subgrids(x: Tensor) -> Tensor:
    """(B, C, H, W) to (B, C, 2H, W/2), for even H and W."""
    _, channels, height, width = x.shape
    pixels = x.permute(0, 2, 3, 1).reshape(-1, height // 2, 2, width // 2, 2, channels)
    stacked = pixels.permute(0, 2, 4, 1, 3, 5).reshape(-1, height * 2, width // 2, channels)
    return stacked.permute(0, 3, 1, 2)


def convolve_subgrids(conv: nn.Conv2d, stacked: Tensor) -> Tensor:
    """Apply a 3×3, dilation-2 convolution to the output of `stack_subgrids`."""
    height = stacked.shape[2]
    grids = _with_height(stacked, height // 4)
    groups = conv.groups
    if groups == conv.in_channels and conv.out_channels == 2 * groups:
        # Only one filter a channel has a fast kernel, so give each filter its own copy.
        pixels = grids.permute(0, 2, 3, 1)
        grids = torch.stack((pixels, pixels), dim=-1).flatten(3).permute(0, 3, 1, 2)
        groups *= 2
    return _with_height(F.conv2d(grids, conv.weight, padding=1, groups=groups), height)


def _with_height(x: Tensor, height: int) -> Tensor:
    """Trade height for batch size, which in channels-last memory copies nothing."""
    _, channels, _, width = x.shape
    return x.permute(0, 2, 3, 1).reshape(-1, height, width, channels).permute(0, 3, 1, 2)
