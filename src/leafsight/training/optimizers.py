"""A recipe's optimiser and its learning-rate schedule."""

import math

import torch
from torch import nn

from leafsight.training.recipes import Recipe
from leafsight.training.soap import Soap

_WARM_UP_SHARE = 0.03
_DECAY_SHARE = 0.75


def build_optimizer(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    groups = [
        {"params": [p for p in trained if p.ndim > 1], "weight_decay": recipe.weight_decay},
        {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0},
    ]
    match recipe.optimizer:
        case "soap":
            return Soap(groups, recipe.learning_rate)
        case "adam":
            return torch.optim.Adam(groups, recipe.learning_rate)
        case "adamw":
            return torch.optim.AdamW(groups, recipe.learning_rate)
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
