"""SOAP: Adam, run in the eigenbasis of each weight matrix's gradient covariances.

Vyas and others, "SOAP: Improving and Stabilizing Shampoo using Adam", 2024. The extra work grows
with the cube of a layer's width, which is next to nothing for Model_Lite.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

BETAS = (0.95, 0.99)
EPSILON = 1e-8
STEPS_PER_BASIS = 20
WIDEST_ROTATED = 512


class Soap(torch.optim.Optimizer):
    def __init__(self, groups: Iterable[dict[str, Any]], lr: float) -> None:
        super().__init__(groups, {"lr": lr, "weight_decay": 0.0})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    direction = _direction(weight.grad, self.state[weight])
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(direction.view(weight.shape), alpha=group["lr"])


def _direction(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    matrix = gradient.reshape(len(gradient) if gradient.ndim else 1, -1)
    if not state:
        state.update(step=0, mean=torch.zeros_like(matrix), square=torch.zeros_like(matrix))
        for side, width in zip(("rows", "columns"), matrix.shape, strict=True):
            if gradient.ndim > 1 and 1 < width <= WIDEST_ROTATED:
                state[f"{side}_covariance"] = matrix.new_zeros(width, width)
                state[side] = torch.eye(width, device=matrix.device)
    state["step"] += 1
    step = state["step"]
    state["mean"].lerp_(matrix, 1 - BETAS[0])
    state["square"].lerp_(_rotate(matrix, state).square(), 1 - BETAS[1])
    spread = (state["square"] / (1 - BETAS[1] ** step)).sqrt_().add_(EPSILON)
    rotated = _rotate(state["mean"], state) / spread.mul_(1 - BETAS[0] ** step)
    direction = _rotate(rotated, state, back=True)
    _update_bases(matrix, state)
    return direction.contiguous()


def _rotate(matrix: Tensor, state: dict[str, Any], back: bool = False) -> Tensor:
    if "rows" in state:
        matrix = (state["rows"] if back else state["rows"].T) @ matrix
    if "columns" in state:
        matrix = matrix @ (state["columns"].T if back else state["columns"])
    return matrix


def _update_bases(matrix: Tensor, state: dict[str, Any]) -> None:
    for axis, (side, view) in enumerate((("rows", matrix), ("columns", matrix.T))):
        if side not in state:
            continue
        covariance = state[f"{side}_covariance"]
        covariance.addmm_(view, view.T, beta=BETAS[1], alpha=1 - BETAS[1])
        if state["step"] % STEPS_PER_BASIS == 0:
            # One step of power iteration turns the basis a little, so Adam's variances stay valid.
            stretched = covariance @ state[side]
            order = (state[side] * stretched).sum(0).argsort(descending=True, stable=True)
            state["square"] = state["square"].index_select(axis, order)
            state[side] = torch.linalg.qr(stretched[:, order].cpu()).Q.to(matrix.device)
