"""Everything that a model file computes, as one PyTorch module."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from leafsight.export.novelty import Guard, Novelty, guarded
from leafsight.networks.joined import Backbone, Blend, Opinions, embedding_of
from leafsight.networks.network import Network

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


class SlopeHeat(nn.Module):
    """For a deeper head, it is the slope of the logits along each position's features."""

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


@torch.no_grad()
def heat_for(network: Network, pixels: Tensor) -> nn.Module | None:
    """Grad-CAM without a backward pass, where the head begins by averaging over positions."""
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
    return LinearHeat(weights.T) if linear else SlopeHeat(network)


class ModelGraph(nn.Module):
    def __init__(
        self,
        network: Network,
        temperature: float,
        novelty: Novelty,
        heat: nn.Module | None,
        guard: Guard | None = None,
        novelty_limit: float = 0.0,
    ) -> None:
        super().__init__()
        self.network, self.novelty, self.heat = network, novelty, heat
        self.temperature, self.guard, self._novelty_limit = temperature, guard, novelty_limit
        self.output_names = ["probabilities", "novelty", "brightness", "sharpness", "embedding"]
        if heat:
            self.output_names.append("heatmaps")

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        features = self.network.features(pixels)
        logits = self.network.head(features)
        probabilities = (logits / self.temperature).softmax(1)
        pooled = self.network.pooled(features)
        novelty = self.novelty(pooled, logits)
        if self.guard:
            novelty = guarded(novelty, self.guard(pixels), self._novelty_limit)
        outputs = probabilities, novelty, *photo_quality(pixels), embedding_of(pooled)
        return (*outputs, self.heat(features)) if self.heat else outputs


class JoinedGraph(nn.Module):
    """The first backbone draws the heat maps, and the last one judges novelty."""

    def __init__(self, backbones: list[Backbone], opinions: list[Opinions], blend: Blend) -> None:
        super().__init__()
        self.backbones, self.opinions = nn.ModuleList(backbones), nn.ModuleList(opinions)
        self.blend, self._last, first = blend, opinions[-1].discriminants, opinions[0]
        weights = first.classifier.weight if first.classifier else first.discriminants.weight[:-1]
        self.heat = LinearHeat(weights.detach())
        self.output_names = ["probabilities", "novelty", "brightness", "sharpness", "embedding"]
        self.output_names += ["heatmaps", "sickness"]

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        maps = [backbone(pixels) for backbone in self.backbones]
        pooled = [features.mean((2, 3)) for features in maps]
        answers = [own(features) for own, features in zip(self.opinions, pooled, strict=True)]
        scores, sickness = [s for some, _ in answers for s in some], [s for _, s in answers]
        probabilities = self.blend.logits(self.blend.terms(scores, sickness)).softmax(1)
        embeddings = list(map(embedding_of, pooled))
        return (
            probabilities,
            self._last.novelty(embeddings[-1]),
            *photo_quality(pixels),
            torch.cat(embeddings, 1),
            self.heat(maps[0]),
            self.blend.sickness_of(sickness),
        )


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
