"""How unlike the training photos a photo is.

Two signs are joined. One is Lee and others' Mahalanobis distance (2018) from the nearest class, on
features of unit length; its covariance keeps the widest directions and one variance for the rest,
which needs few photos and little room. The other is a weak top logit (Vaze and others, 2022).
"""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from leafsight.datasets.examples import Example
from leafsight.networks.joined import Backbone, embedding_of
from leafsight.support.iteration import grouped, in_turns

_PHOTOS = 1000
_PHOTOS_FOR_A_KIND = 30
_MOST_DIRECTIONS = 64
_LEAST_LOGIT_SPREAD = 1.0


def novelty_sample(examples: Sequence[Example]) -> tuple[list[Example], Tensor]:
    """The photos to fit on, evenly by kind, and the number of each one's kind.

    A class in a lab and in a field are two kinds, where each source has enough photos of it.
    """
    sizes = Counter((example.label, example.source) for example in examples)

    def kind_of(example: Example) -> tuple[str, str]:
        own_kind = sizes[example.label, example.source] >= _PHOTOS_FOR_A_KIND
        return example.label, example.source if own_kind else ""

    kinds = grouped(examples, kind_of)
    numbered = ([(e, kind) for e in part] for kind, part in enumerate(kinds.values()))
    chosen = in_turns(numbered)[: max(_PHOTOS, _PHOTOS_FOR_A_KIND * len(kinds))]
    return [example for example, _ in chosen], torch.tensor([kind for _, kind in chosen])


class Novelty(nn.Module):
    def __init__(self, distance: "Distance", pooled: Tensor, logits: Tensor) -> None:
        """Scaled on validation photos, over which both signs then vary alike."""
        super().__init__()
        self.distance = distance
        top, spread = logits.amax(1), distance(pooled).clamp(min=1e-6).log().std(correction=0)
        self._usual_top = float(top.median())
        self._weight = float(spread) / max(float(top.std(correction=0)), _LEAST_LOGIT_SPREAD)

    def forward(self, pooled: Tensor, logits: Tensor) -> Tensor:
        weakness = self._weight * (self._usual_top - logits.amax(1))
        return torch.mul(self.distance(pooled), weakness.exp())


class Distance(nn.Module):
    centre: Tensor
    means: Tensor
    directions: Tensor

    def __init__(self, pooled: Tensor, targets: Tensor) -> None:
        """Fitted on training photos' pooled features."""
        super().__init__()
        unit = F.normalize(pooled.double(), dim=1)
        classes, index = targets.unique(return_inverse=True)
        means = torch.stack([unit[targets == target].mean(0) for target in classes])
        _, singular, directions = torch.linalg.svd(unit - means[index], full_matrices=False)
        variances = singular.square() / len(unit)
        width = unit.shape[1]
        kept = max(min(_MOST_DIRECTIONS, width // 2, (len(unit) - len(classes)) // 4), 1)
        rest = max(float(variances[kept:].sum()) / (width - kept), 1e-7)
        discounts = (1 - rest / variances[:kept].clamp(min=rest)).sqrt()
        self._scale = 1 / (rest * width)
        # Centred, so that the differences below lose no digits in single precision.
        self.register_buffer("centre", unit.mean(0).float())
        self.register_buffer("means", (means - unit.mean(0)).float())
        self.register_buffer("directions", (directions[:kept].T * discounts).float())

    def forward(self, pooled: Tensor) -> Tensor:
        """About 1 for a typical training photo."""
        unit = F.normalize(pooled, dim=1) - self.centre
        whole = _squared_distances(unit, self.means)
        explained = _squared_distances(unit @ self.directions, self.means @ self.directions)
        return (whole - explained).amin(1) * self._scale


def _squared_distances(points: Tensor, means: Tensor) -> Tensor:
    return points.square().sum(1, keepdim=True) - 2 * points @ means.T + means.square().sum(1)


class Guard(nn.Module):
    """A fixed network's doubt, from 0 to 1, that a photo is of the kind that a model learned."""

    weight: Tensor

    def __init__(self, backbone: Backbone, weight: Tensor, bias: float) -> None:
        super().__init__()
        self.backbone, self._bias = backbone, bias
        self.register_buffer("weight", weight)

    def forward(self, pixels: Tensor) -> Tensor:
        embedding = embedding_of(self.backbone(pixels).mean((2, 3)))
        return (-self._bias - (embedding * self.weight).sum(1)).sigmoid()


def guarded(novelty: Tensor, doubt: Tensor, limit: float) -> Tensor:
    """Past the limit where the guard's doubt is past a half."""
    return torch.maximum(novelty, doubt * (2 * limit))
