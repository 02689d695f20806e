"""Fixed networks side by side, whose opinions of a photo are blended into one."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from leafsight.networks.network import Network
from leafsight.taxonomy.labels import is_healthy, is_other


class Backbone(nn.Module):
    """A network without its head, which sees the photo at the size that it learned from."""

    def __init__(self, network: Network, size: int) -> None:
        super().__init__()
        self.network, self.size = network, size

    def forward(self, pixels: Tensor) -> Tensor:
        planes = self.network.standardise(pixels)
        if planes.shape[2] != self.size:
            planes = F.interpolate(planes, (self.size, self.size), mode="bilinear")
        return self.network.as_map(self.network.body.forward_features(planes))


def embedding_of(pooled: Tensor) -> Tensor:
    """Signed roots keep a few loud channels from drowning the rest. The result has unit length."""
    return F.normalize(pooled / (pooled.abs() + 1e-6) ** 0.5, dim=1)


class Discriminants(nn.Module):
    """On one backbone's embedding: a score for each label, and one for sick against healthy."""

    weight: Tensor
    bias: Tensor
    prototypes: Tensor  # The mean of each class in each source.

    def __init__(self, weight: Tensor, bias: Tensor, prototypes: Tensor, spread: float) -> None:
        super().__init__()
        self.register_buffer("weight", weight)
        self.register_buffer("bias", bias)
        self.register_buffer("prototypes", prototypes)
        self._spread = spread

    def forward(self, embedding: Tensor) -> tuple[Tensor, Tensor]:
        scores = F.linear(embedding, self.weight, self.bias)
        return scores[:, :-1], scores[:, -1:]

    def novelty(self, embedding: Tensor) -> Tensor:
        """The squared distance from the nearest prototype: about 1 for a training photo."""
        lengths = self.prototypes.square().sum(1)
        return F.linear(embedding, -2 * self.prototypes, 1 + lengths).amin(1) / self._spread


class Opinions(nn.Module):
    """What one backbone makes of its pooled features."""

    def __init__(self, discriminants: Discriminants, classifier: nn.Linear | None) -> None:
        """`classifier` is the last layer that it was trained with, in the order of our labels."""
        super().__init__()
        self.discriminants, self.classifier = discriminants, classifier

    def forward(self, pooled: Tensor) -> tuple[list[Tensor], Tensor]:
        """Sets of scores for the labels, and the score for sickness."""
        scores, sickness = self.discriminants(embedding_of(pooled))
        if not self.classifier:
            return [scores], sickness
        logits = self.classifier(pooled)
        # A fine-tuned network is sure on photos like its own, and should then count for more.
        return [scores, logits, logits * logits.softmax(1).amax(1, keepdim=True) ** 4], sickness


class Blend(nn.Module):
    """A weighted sum of log-odds. Its few weights are the temperatures of the opinions."""

    sick: Tensor
    healthy: Tensor

    def __init__(self, labels: Sequence[str], opinions: int, backbones: int) -> None:
        super().__init__()
        healthy = torch.tensor([is_healthy(label) for label in labels])
        other = torch.tensor([is_other(label) for label in labels])
        self.register_buffer("sick", (~healthy & ~other).float())
        self.register_buffer("healthy", (healthy & ~other).float())
        self.weights = nn.Parameter(torch.zeros(opinions + backbones))
        self.sickness = nn.Linear(backbones, 1)

    def terms(self, scores: Sequence[Tensor], sickness: Sequence[Tensor]) -> list[Tensor]:
        return [*scores, *(odds * ((self.sick - self.healthy) / 2) for odds in sickness)]

    def logits(self, terms: Sequence[Tensor]) -> Tensor:
        first, *rest = (
            term * weight for term, weight in zip(terms, self.weights.split(1), strict=True)
        )
        return sum(rest, first)

    def sickness_of(self, sickness: Sequence[Tensor]) -> Tensor:
        """The labels have no say: that none of their diseases fits is no evidence of health."""
        return self.sickness(torch.cat(tuple(sickness), 1)).sigmoid().sum(1)
