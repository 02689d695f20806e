"""How unlike the training photos a photo is: its cosine distance from the nearest label's mean."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from leafsight.datasets.examples import Example
from leafsight.diagnosis.results import Floats
from leafsight.networks.network import Network
from leafsight.support.iteration import grouped, in_turns

_PHOTOS = 1000
_PHOTOS_FOR_A_LABEL = 12
_MOST_IGNORED_DIRECTIONS = 16


def novelty_sample(examples: Sequence[Example]) -> list[Example]:
    """The photos to fit on: of each label in turn, and within it of each source."""
    by_label = grouped(examples, lambda example: example.label).values()
    mixed = [in_turns(grouped(part, lambda example: example.source).values()) for part in by_label]
    return in_turns(mixed)[: max(_PHOTOS, _PHOTOS_FOR_A_LABEL * len(mixed))]


class Novelty(nn.Module):
    """It ignores the directions in which one label's photos differ most, as sources do."""

    centre: Tensor
    ignored: Tensor
    prototypes: Tensor

    def __init__(self, embeddings: Tensor, labels: Sequence[str]) -> None:
        """Fitted on training photos."""
        super().__init__()
        self.register_buffer("centre", embeddings.mean(0))
        by_label = grouped(range(len(labels)), labels.__getitem__).values()
        points = F.normalize(embeddings - self.centre, dim=1)
        spread = torch.cat([points[rows] - points[rows].mean(0) for rows in by_label])
        count = max(min(_MOST_IGNORED_DIRECTIONS, min(spread.shape) // 16), 1)
        directions = torch.linalg.svd(spread, full_matrices=False).Vh[:count]
        self.register_buffer("ignored", directions.contiguous())
        means = torch.stack([self._points(embeddings[rows]).mean(0) for rows in by_label])
        self.register_buffer("prototypes", F.normalize(means, dim=1))

    def forward(self, embeddings: Tensor) -> Tensor:
        return 1 - F.linear(self._points(embeddings), self.prototypes).amax(1)

    def _points(self, embeddings: Tensor) -> Tensor:
        centred = embeddings - self.centre
        return F.normalize(centred - F.linear(centred, self.ignored) @ self.ignored, dim=1)


class Guard(nn.Module):
    """A regression on a fixed network's embedding: is this photo of the kind that was learned?"""

    centre: Tensor
    landmarks: Tensor
    coefficients: Tensor

    def __init__(
        self,
        network: Network,
        size: int,
        centre: Floats,
        landmarks: Floats,
        coefficients: Floats,
        offset: float,
    ) -> None:
        """`size` is that of the photos which `network` learned from."""
        super().__init__()
        self.network, self._size, self._offset = network.eval(), size, offset
        self.register_buffer("centre", torch.from_numpy(centre))
        self.register_buffer("landmarks", torch.from_numpy(landmarks).T.contiguous())
        self.register_buffer("coefficients", torch.from_numpy(coefficients))

    def forward(self, pixels: Tensor) -> Tensor:
        """Its doubt, from 0 to 1."""
        embedding = self.network.embedding(self.network.features(pixels, self._size))
        similarity = F.normalize(embedding - self.centre, dim=1) @ self.landmarks
        return (self._offset + (similarity.relu().square() * self.coefficients).sum(1)).sigmoid()
