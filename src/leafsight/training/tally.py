"""Counting loss and right answers over an epoch."""

import math
from dataclasses import dataclass

from accelerate.utils import gather_object
from torch import Tensor
from torch.nn import functional as F

from leafsight.errors import TrainingError
from leafsight.training.checkpoint import EpochMetrics


@dataclass
class Tally:
    photos: int = 0
    loss: float = 0.0
    right: int = 0

    @classmethod
    def of(cls, logits: Tensor, targets: Tensor) -> "Tally":
        tally = cls()
        tally.add(logits, targets)
        return tally

    def add(self, logits: Tensor, targets: Tensor) -> None:
        self.photos += len(targets)
        self.loss += F.cross_entropy(logits.float(), targets, reduction="sum").item()
        self.right += int((logits.argmax(1) == targets).sum())

    def over_all_processes(self) -> "Tally":
        parts = gather_object([(self.photos, self.loss, self.right)])
        return Tally(*(sum(column) for column in zip(*parts, strict=True)))


def epoch_metrics(
    epoch: int,
    train: Tally,
    val: Tally,
    *,
    learning_rate: float,
    size: int,
    epoch_seconds: float,
    seconds: float,
) -> EpochMetrics:
    if not math.isfinite(train.loss):
        raise TrainingError(f"Training diverged in epoch {epoch}. Try another --recipe or --seed.")
    return EpochMetrics(
        epoch=epoch,
        train_loss=train.loss / train.photos,
        train_accuracy=train.right / train.photos,
        val_loss=val.loss / val.photos,
        val_accuracy=val.right / val.photos,
        learning_rate=learning_rate,
        size=size,
        photos_per_second=train.photos / epoch_seconds,
        seconds=seconds,
    )
