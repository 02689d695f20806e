"""How unlike the training photos a photo is: its cosine distance from the nearest kind of them."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from leafsight.datasets.examples import Example
from leafsight.diagnosis.results import Floats
from leafsight.networks.network import Network
from leafsight.support.iteration import grouped, in_turns

_PHOTOS = 1000
_PHOTOS_FOR_A_KIND = 10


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
    centre: Tensor
    prototypes: Tensor

    def __init__(self, embeddings: Tensor, kinds: Tensor) -> None:
        """Fitted on training photos."""
        super().__init__()
        self.register_buffer("centre", embeddings.mean(0))
        points = F.normalize(embeddings - self.centre, dim=1)
        means = torch.stack([points[kinds == kind].mean(0) for kind in kinds.unique()])
        self.register_buffer("prototypes", F.normalize(means, dim=1).T.contiguous())

    def forward(self, embeddings: Tensor) -> Tensor:
        return 1 - (F.normalize(embeddings - self.centre, dim=1) @ self.prototypes).amax(1)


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
