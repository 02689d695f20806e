"""How far a photo's features lie from those of every class that was trained on.

Lee and others' Mahalanobis distance (2018), on features of unit length. The covariance keeps its
widest directions and one variance for the rest, which needs few photos and little room.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

NOVELTY_PHOTOS = 1000
_MOST_DIRECTIONS = 64


class Novelty(nn.Module):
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
