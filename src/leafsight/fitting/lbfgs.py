"""L-BFGS. SciPy has it, but would take the plain install past its 400 MB."""

from collections import deque
from collections.abc import Callable

import numpy as np

from leafsight.diagnosis.results import Floats

_MOST_STEPS, _REMEMBERED_STEPS = 150, 12
_LEAST_GAIN = 2e-5


def minimise(loss_and_gradient: Callable[[Floats], tuple[float, Floats]], start: Floats) -> Floats:
    """For a smooth convex loss."""
    point, (loss, gradient) = start, loss_and_gradient(start)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_REMEMBERED_STEPS)
    for _ in range(_MOST_STEPS):
        step = -_newton_step(gradient, history)
        for _ in range(20):
            new_loss, new_gradient = loss_and_gradient(point + step)
            if new_loss <= loss + 1e-4 * np.vdot(gradient, step):
                break
            step /= 2
        else:
            break
        if (curvature := float(np.vdot(step, new_gradient - gradient))) > 0:
            history.append((step, new_gradient - gradient, curvature))
        gain, point, loss, gradient = loss - new_loss, point + step, new_loss, new_gradient
        if gain <= _LEAST_GAIN * loss:
            break
    return point


def _newton_step(gradient: Floats, history: deque[tuple[Floats, Floats, float]]) -> Floats:
    step, alphas = gradient.copy(), []
    for moved, bent, curvature in reversed(history):
        alphas.append(np.vdot(moved, step) / curvature)
        step -= alphas[-1] * bent
    if not history:
        return step / max(float(np.linalg.norm(gradient)), 1.0)
    step *= history[-1][2] / np.vdot(history[-1][1], history[-1][1])
    for (moved, bent, curvature), alpha in zip(history, reversed(alphas), strict=True):
        step += (alpha - np.vdot(bent, step) / curvature) * moved
    return step
