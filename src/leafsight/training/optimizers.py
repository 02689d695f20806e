"""A recipe's optimiser and its learning-rate schedule."""

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

import torch
from torch import nn

from leafsight.networks.fused_mobilenet import LesionBranch
from leafsight.networks.network import Network
from leafsight.networks.patch_transformer import PatchHead
from leafsight.networks.published.fused_resnet import MultiScaleFusion, attention_units
from leafsight.training.recipes import Recipe
from leafsight.training.soap import Soap

Group: TypeAlias = dict[str, Any]

_WARM_UP_SHARE = 0.03
_DECAY_SHARE = 0.75
# The fusion's last convolution has 3,072 inputs and no norm after it, so Adam's steps add up there.
_MERGE_RATE = 0.02
_ATTENTION_RATE = 2.0
_FUSION_WEIGHTS_RATE = 5.0  # Seven numbers, which must move by about 1 to matter.


def build_optimizer(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    """Each parameter group has a `rate`: its share of the schedule's learning rate."""
    fusions = [module for module in network.modules() if isinstance(module, MultiScaleFusion)]
    merging = {id(fusion.merge.weight) for fusion in fusions if recipe.optimizer != "sgd"}
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    matrices = [p for p in trained if p.ndim > 1 and id(p) not in merging]
    groups: list[Group] = [
        {"params": matrices, "weight_decay": recipe.weight_decay, "rate": 1.0},
        {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0, "rate": 1.0},
        {
            "params": [p for p in trained if id(p) in merging],
            "weight_decay": 0,
            "rate": _MERGE_RATE,
        },
    ]
    if recipe.new_layer_rate != 1:
        groups = _with_faster(groups, _new_parameters(network), recipe.new_layer_rate)
    if recipe.favours_additions and (units := attention_units(network)):
        groups = _with_faster(groups, _ids(units), _ATTENTION_RATE)
    if recipe.favours_additions and fusions:
        groups = _with_faster(groups, _ids(f.weighted for f in fusions), _FUSION_WEIGHTS_RATE)
    match recipe.optimizer:
        case "soap":
            return Soap(groups, recipe.learning_rate)
        case "adam":
            return torch.optim.Adam(groups, recipe.learning_rate)
        case "adamw":
            return torch.optim.AdamW(groups, recipe.learning_rate, fused=True)
        case "sgd":
            return torch.optim.SGD(groups, recipe.learning_rate, momentum=0.9)


def _new_parameters(network: Network) -> set[int]:
    last = network.last_layer()
    branches = (
        module for module in network.modules() if isinstance(module, LesionBranch | PatchHead)
    )
    return _ids((last, *branches))


def _ids(modules: Iterable[nn.Module]) -> set[int]:
    return {id(parameter) for module in modules for parameter in module.parameters()}


def _with_faster(groups: list[Group], faster: set[int], factor: float) -> list[Group]:
    return [
        group
        | {
            "params": [p for p in group["params"] if (id(p) in faster) == is_faster],
            "rate": group["rate"] * (factor if is_faster else 1),
        }
        for is_faster in (False, True)
        for group in groups
    ]


def learning_rate_at(recipe: Recipe, progress: float) -> float:
    """The rate is a function of progress, from 0 to 1, so a schedule has no state to lose."""
    match recipe.schedule:
        case "constant":
            share = 1.0
        case "cosine":
            share = (1 + math.cos(math.pi * progress)) / 2
        case "trapezoid":
            share = trapezoid(progress)
    return recipe.learning_rate * max(share, 0.0)


def trapezoid(progress: float) -> float:
    return min(0.02 + progress / _WARM_UP_SHARE, 1.0, (1 - progress) / _DECAY_SHARE)
