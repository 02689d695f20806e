"""The default network: a DINOv2 transformer, and a head that looks at each patch.

A lesion fills a few patches, and would vanish in their mean. So learned attention pools the
patches, and a leaf is as sick as its sickest ones.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from leafsight.networks.network import Body
from leafsight.taxonomy.labels import crop_of, is_healthy, is_other, symptom_of

NAME = "dinov2-patches"
BACKBONE = "vit_small_patch14_reg4_dinov2.lvd142m"
PATCH_SIDE = 14
_PATCH_WIDTH, _ATTENTION_MAPS = 256, 2
_SICKEST_PATCHES = 6
_OWN_WEIGHT = 0.5
_DROPOUT = 0.1


class Logits(NamedTuple):
    """What the network gives in training, where each has a loss of its own."""

    labels: Tensor
    sickness: Tensor


class PatchHead(nn.Module):
    """A label's logit is the sum of its crop's, its symptom's and a part of its own.

    So rust on one crop teaches rust on all, and the photo's source cannot stand for the disease.
    """

    same_crop: Tensor
    same_symptom: Tensor
    sides: Tensor  # For each label: whether it is sick, and whether it is healthy.

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        pooled = _ATTENTION_MAPS * _PATCH_WIDTH
        self.patch = nn.Sequential(nn.Linear(width, _PATCH_WIDTH), nn.GELU())
        self.attention = nn.Linear(_PATCH_WIDTH, _ATTENTION_MAPS)
        self.sickness = nn.Linear(_PATCH_WIDTH, 1)
        self.crop = nn.Linear(width, classes, bias=False)
        self.symptom = nn.Linear(pooled, classes, bias=False)
        self.classifier = nn.Linear(width + pooled, classes)
        for layer in (self.crop, self.symptom, self.classifier):
            nn.init.zeros_(layer.weight)
        self.register_buffer("same_crop", torch.eye(classes))
        self.register_buffer("same_symptom", torch.eye(classes))
        self.register_buffer("sides", torch.zeros(2, classes))

    def share_among(self, labels: Sequence[str]) -> None:
        def averaging(group_of: Callable[[str], str | None]) -> Tensor:
            groups = [label if is_other(label) else group_of(label) for label in labels]
            together = torch.tensor([[a == b for a in groups] for b in groups]).float()
            return together / together.sum(1, keepdim=True)

        self.same_crop, self.same_symptom = averaging(crop_of), averaging(symptom_of)
        self.sides = label_sides(labels)

    def label_weights(self) -> Tensor:
        """The three parts as one matrix."""
        shared = self.same_crop @ self.crop.weight, self.same_symptom @ self.symptom.weight
        return torch.cat(shared, 1) + _OWN_WEIGHT * self.classifier.weight

    def pool(self, token: Tensor, patches: Tensor) -> Tensor:
        attention = self.attention(patches).transpose(1, 2).softmax(2)
        return torch.cat((token, (attention @ patches).flatten(1)), 1)

    def sick_logit(self, patches: Tensor) -> Tensor:
        scores = self.sickness(patches).flatten(1)
        return scores.topk(min(_SICKEST_PATCHES, scores.shape[1])).values.mean(1)


def label_sides(labels: Sequence[str]) -> Tensor:
    """Two rows: which labels are sick, and which healthy. A plant to abstain on is neither."""
    named = torch.tensor([not is_other(label) for label in labels])
    healthy = torch.tensor([is_healthy(label) for label in labels])
    return torch.stack((named & ~healthy, named & healthy)).float()


class PatchTransformer(Body):
    """Its features are the backbone's tokens."""

    def __init__(self, backbone: Any, classes: int) -> None:
        super().__init__()
        self.backbone, self.num_prefix_tokens = backbone, backbone.num_prefix_tokens
        self.head = PatchHead(backbone.num_features, classes)

    @property
    def label_layers(self) -> list[nn.Module]:
        return [self.head.crop, self.head.symptom, self.head.classifier]

    def forward(self, x: Tensor) -> Any:
        tokens = self.forward_features(x)
        return self.logits(tokens) if self.training else self.forward_head(tokens)

    def forward_features(self, x: Tensor) -> Tensor:
        for block in self.backbone.blocks:  # On a CPU, the fused kernel is the slower one.
            block.attn.fused_attn = x.is_cuda
        return self.backbone.forward_features(x)

    def forward_head(self, x: Tensor) -> Tensor:
        """Each label also gains the log-probability of its side, sick or healthy."""
        labels, sickness = self.logits(x)
        sides = F.logsigmoid(torch.stack((sickness, -sickness), 1).float())
        return labels + sides @ self.head.sides

    def logits(self, tokens: Tensor) -> Logits:
        patches = self.patches(tokens)
        pooled = F.dropout(self.head.pool(tokens[:, 0], patches), _DROPOUT, self.training)
        labels = F.linear(pooled, self.head.label_weights(), self.head.classifier.bias)
        return Logits(labels, self.head.sick_logit(patches))

    def patches(self, tokens: Tensor) -> Tensor:
        return self.head.patch(tokens[:, self.num_prefix_tokens :])

    def heatmaps(self, tokens: Tensor) -> Tensor:
        """For each label, what each patch adds to its logit, and for a disease to sickness too."""
        patches = self.patches(tokens)
        attention = self.head.attention(patches).softmax(1)
        weighted = (attention[..., None] * patches[:, :, None]).flatten(2)
        parts = F.linear(weighted, self.head.label_weights()[:, tokens.shape[2] :])
        sick = self.head.sickness(patches).relu() / _SICKEST_PATCHES
        parts = parts + sick * self.head.sides[0]
        side = math.isqrt(patches.shape[1])
        return parts.transpose(1, 2).unflatten(2, (side, side))
