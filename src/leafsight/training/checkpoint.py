"""What a run knows after an epoch."""

from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from leafsight.networks.network import Network


@dataclass(frozen=True)
class EpochMetrics:
    epoch: int
    train_loss: float
    train_accuracy: float
    val_loss: float
    val_accuracy: float
    learning_rate: float
    size: int
    photos_per_second: float
    seconds: float  # Since the run began, all sittings together.

    def merit(self) -> tuple[float, float]:
        return self.val_accuracy, -self.val_loss


@dataclass
class Checkpoint:
    """One file, so that its parts can never be from different epochs."""

    labels: list[str]
    weights: dict[str, Tensor] = field(default_factory=dict)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    optimizer: dict[str, Any] = field(default_factory=dict)
    scaler: dict[str, Any] = field(default_factory=dict)
    history: list[EpochMetrics] = field(default_factory=list)
    finished: bool = False
    hardware: str = ""

    def best_epoch(self) -> EpochMetrics:
        return max(self.history, key=EpochMetrics.merit)

    def record(
        self, network: Network, metrics: EpochMetrics, hardware: str, finished: bool
    ) -> None:
        state = network.state_dict()
        self.weights = {name: value.to("cpu", copy=True) for name, value in state.items()}
        self.hardware, self.finished = hardware, finished
        self.history.append(metrics)
        if self.best_epoch() is metrics:
            self.best_weights = self.weights
