"""A recipe's optimiser and its learning-rate schedule."""

import math

import torch
from torch import nn

from leafsight.networks.fused_resnet import MultiScaleFusion
from leafsight.training.recipes import Recipe
from leafsight.training.soap import Soap

_WARM_UP_SHARE = 0.03
_DECAY_SHARE = 0.75
# Adam moves all of the fusion's thousands of inputs at once, and no norm follows to absorb it.
_MERGE_RATE = 0.02


def build_optimizer(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    """Each parameter group has a `rate`: its share of the schedule's learning rate."""
    fusions = [module for module in network.modules() if isinstance(module, MultiScaleFusion)]
    merging = {id(fusion.merge.weight) for fusion in fusions if recipe.optimizer != "sgd"}
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    matrices = [p for p in trained if p.ndim > 1 and id(p) not in merging]
    groups = [
        {"params": matrices, "weight_decay": recipe.weight_decay, "rate": 1.0},
        {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0, "rate": 1.0},
        {
            "params": [p for p in trained if id(p) in merging],
            "weight_decay": 0,
            "rate": _MERGE_RATE,
        },
    ]
    match recipe.optimizer:
        case "soap":
            return Soap(groups, recipe.learning_rate)
        case "adam":
            return torch.optim.Adam(groups, recipe.learning_rate)
        case "adamw":
            return torch.optim.AdamW(groups, recipe.learning_rate, fused=True)
        case "sgd":
            return torch.optim.SGD(groups, recipe.learning_rate, momentum=0.9)


def learning_rate_at(recipe: Recipe, progress: float) -> float:
    """The rate is a function of progress, from 0 to 1, so a schedule has no state to lose."""
    match recipe.schedule:
        case "constant":
            share = 1.0
        case "cosine":
            share = (1 + math.cos(math.pi * progress)) / 2
        case "trapezoid":
            share = min(0.02 + progress / _WARM_UP_SHARE, 1.0, (1 - progress) / _DECAY_SHARE)
    return recipe.learning_rate * max(share, 0.0)
