"""Everything that a model file computes, as one PyTorch module."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from leafsight.export.novelty import Guard, Novelty
from leafsight.networks.network import Network
from leafsight.networks.patch_transformer import PatchTransformer

_NUDGE = 1e-3
_PATCHES = 8


class LinearHeat(nn.Module):
    """Where the head is an average and a linear layer, Grad-CAM is that layer at each position."""

    weights: Tensor

    def __init__(self, weights: Tensor) -> None:
        super().__init__()
        self.register_buffer("weights", weights[:, :, None, None].contiguous())

    def forward(self, features: Tensor) -> Tensor:
        return F.conv2d(features, self.weights)


class GradientHeat(nn.Module):
    """For a deeper head, it is the gradient of the logits along each position's features."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor) -> Tensor:
        _, channels, height, width = features.shape
        pooled = features.mean((2, 3), keepdim=True)
        nudged = (pooled + _NUDGE * features).permute(0, 2, 3, 1).reshape(-1, channels, 1, 1)
        logits = self.network.head(nudged)
        logits = logits.reshape(-1, height, width, logits.shape[1]).permute(0, 3, 1, 2)
        return (logits - self.network.head(pooled)[:, :, None, None]) / _NUDGE


class PatchHeat(nn.Module):
    def __init__(self, body: PatchTransformer) -> None:
        super().__init__()
        self.body = body

    def forward(self, tokens: Tensor) -> Tensor:
        return self.body.heatmaps(tokens)


@torch.no_grad()
def heat_for(network: Network, pixels: Tensor) -> nn.Module | None:
    """Grad-CAM without a backward pass, where the head begins by averaging over positions."""
    if isinstance(network.body, PatchTransformer):
        return PatchHeat(network.body)
    features = network.features(pixels)
    if network.as_map(features) is not features:
        return None
    logits, pooled = network.head(features), features.mean((2, 3), keepdim=True)
    tolerance = 1e-4 * float(logits.abs().max())
    if not torch.allclose(network.head(pooled), logits, atol=tolerance):
        return None
    bias = network.head(torch.zeros_like(pooled[:1]))
    weights = network.head(torch.eye(pooled.shape[1])[:, :, None, None]) - bias
    linear = torch.allclose(pooled.flatten(1) @ weights + bias, logits, atol=tolerance)
    return LinearHeat(weights.T) if linear else GradientHeat(network)


class ModelGraph(nn.Module):
    def __init__(self, network: Network, novelty: Novelty, heat: nn.Module | None) -> None:
        super().__init__()
        self.network, self.novelty, self.heat = network, novelty, heat
        self.temperature, self.novelty_limit = 1.0, 0.0
        self.guard: Guard | None = None

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.outputs(pixels, heat=True).values())

    def outputs(self, pixels: Tensor, heat: bool = False) -> dict[str, Tensor]:
        """By their names in the model file."""
        features = self.network.features(pixels)
        embedding, (brightness, sharpness) = self.network.embedding(features), photo_quality(pixels)
        outputs = {
            "probabilities": (self.network.head(features) / self.temperature).softmax(1),
            "novelty": self.novelty(embedding),
            "brightness": brightness,
            "sharpness": sharpness,
            "embedding": embedding,
        }
        if self.guard:  # Past the limit where the guard's doubt is past a half.
            doubt = self.guard(pixels) * (2 * self.novelty_limit)
            outputs["novelty"] = torch.maximum(outputs["novelty"], doubt)
        if heat and self.heat:
            outputs["heatmaps"] = self.heat(features)
        if isinstance(body := self.network.body, PatchTransformer):
            outputs["sickness"] = body.logits(features).sickness.sigmoid()
        return outputs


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
