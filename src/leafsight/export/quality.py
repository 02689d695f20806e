"""Whether a photo is bright and sharp enough to judge."""

from torch import Tensor
from torch.nn import functional as F

_PATCHES = 8


def photo_quality(pixels: Tensor) -> tuple[Tensor, Tensor]:
    """Brightness and sharpness, each of the best patch: a background may be dark or soft."""
    # Sums of planes and of slices: as a product and a convolution, they outlast a small network.
    red, green, blue = pixels.permute(0, 3, 1, 2).float().split(1, dim=1)
    grey = red * (0.299 / 255) + green * (0.587 / 255) + blue * (0.114 / 255)
    patch = grey.shape[2] // _PATCHES
    brightness = F.avg_pool2d(grey, patch).amax((1, 2, 3))
    above_and_below = grey[..., :-2, 1:-1] + grey[..., 2:, 1:-1]
    beside = grey[..., 1:-1, :-2] + grey[..., 1:-1, 2:]
    laplacian = above_and_below + beside - 4 * grey[..., 1:-1, 1:-1]
    edges = F.avg_pool2d(laplacian.abs(), patch).amax((1, 2, 3))
    return brightness, edges / (brightness + 0.05)
