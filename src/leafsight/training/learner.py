"""One step of training."""

from dataclasses import dataclass

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn import functional as F

from leafsight.networks.network import Network
from leafsight.training.objective import Lesson
from leafsight.training.optimizers import build_optimizer, learning_rate_at
from leafsight.training.recipes import Recipe


@dataclass(frozen=True)
class Learner:
    """A network with its optimiser, both as Accelerate has prepared them."""

    network: Network
    wrapped: nn.Module
    optimizer: torch.optim.Optimizer
    recipe: Recipe
    accelerator: Accelerator

    @classmethod
    def prepare(cls, network: Network, recipe: Recipe, accelerator: Accelerator) -> "Learner":
        wrapped, optimizer = accelerator.prepare(network, build_optimizer(network, recipe))
        return cls(network, wrapped, optimizer, recipe, accelerator)

    def step(
        self, pixels: Tensor, targets: Tensor, progress: float, lesson: Lesson | None = None
    ) -> Tensor:
        for group in self.optimizer.param_groups:
            group["lr"] = group["rate"] * learning_rate_at(self.recipe, progress)
        logits: Tensor = self.wrapped(pixels.to(self.accelerator.device))
        loss = F.cross_entropy(
            logits, targets.to(logits.device), label_smoothing=self.recipe.label_smoothing
        )
        if lesson:
            loss = loss + lesson.loss(logits)
        self.accelerator.backward(loss)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return logits.detach().cpu()
