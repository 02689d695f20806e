"""The loss: cross-entropy, and distillation from a teacher (Hinton, Vinyals and Dean, 2015)."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn import functional as F

from leafsight.errors import UsageError
from leafsight.networks.patch_transformer import label_sides
from leafsight.support.files import write_atomically
from leafsight.support.progress import say
from leafsight.support.text import counted
from leafsight.taxonomy.labels import match_labels
from leafsight.training.inputs.corpus import Corpus
from leafsight.training.inputs.loader import Batch
from leafsight.training.starting_weights import TrainedModel

TEMPERATURE = 2.0


class Distillation(nn.Module):
    """A teacher's answers, with a row for each training photo."""

    columns: Tensor  # The student's classes that the teacher knows.
    soft_targets: Tensor  # A row of zeros teaches nothing.

    def __init__(self, columns: Tensor, soft_targets: Tensor) -> None:
        super().__init__()
        self.register_buffer("columns", columns)
        self.register_buffer("soft_targets", soft_targets)

    @classmethod
    def ask(cls, teacher: TrainedModel, corpus: Corpus, device: torch.device) -> "Distillation":
        """It teaches only on photos of the labels that it shares with the student."""
        shared = match_labels(corpus.labels, teacher.labels)
        if len(shared) < 2:
            raise UsageError(
                f"The teacher {teacher.name} shares fewer than two labels with the data."
            )
        train, sources = corpus.part("train"), teacher.sources()
        rows = [row for row, example in enumerate(train) if example.label in shared]
        # Away from the sources that it learned from, it would teach its own mistakes.
        rows = [row for row in rows if train[row].source in sources] or rows
        say(f"The teacher teaches {len(shared)} classes on {counted(len(rows), 'photo')}.")
        logits = teacher.logits([train[row].path for row in rows], device)
        logits = logits[:, [teacher.labels.index(label) for label in shared.values()]]
        soft_targets = torch.zeros(len(train), len(shared))
        soft_targets[rows] = (logits / TEMPERATURE).softmax(1)
        return cls(torch.tensor([corpus.labels.index(label) for label in shared]), soft_targets)

    @classmethod
    def read(cls, file: Path) -> "Distillation":
        return cls(**load_file(file))

    def write(self, file: Path) -> None:
        write_atomically(file, save(self.state_dict()))

    def forward(self, logits: Tensor, rows: Tensor) -> Tensor:
        student = (logits[:, self.columns] / TEMPERATURE).log_softmax(1)
        return TEMPERATURE**2 * F.kl_div(student, self.soft_targets[rows], reduction="batchmean")


class Criterion(nn.Module):
    sides: Tensor

    def __init__(
        self, labels: Sequence[str], label_smoothing: float, distillation: Distillation | None
    ) -> None:
        super().__init__()
        self.label_smoothing, self.distillation = label_smoothing, distillation
        self.register_buffer("sides", label_sides(labels))

    def forward(self, logits: Tensor, sickness: Tensor | None, batch: Batch) -> Tensor:
        loss = F.cross_entropy(logits, batch.targets, label_smoothing=self.label_smoothing)
        if sickness is not None:
            sick, healthy = self.sides[:, batch.targets]
            loss = loss + F.binary_cross_entropy_with_logits(sickness, sick, sick + healthy)
        return loss + self.distillation(logits, batch.rows) if self.distillation else loss
