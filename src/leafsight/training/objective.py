"""Distillation (Hinton, Vinyals and Dean, 2015) from a teacher that sees each photo once."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from leafsight.datasets.examples import Example
from leafsight.datasets.identity import fingerprint
from leafsight.errors import UsageError
from leafsight.photos.decoding import read_pixels
from leafsight.support.files import atomic_file
from leafsight.support.iteration import chunks, map_in_order
from leafsight.support.progress import say, track
from leafsight.support.text import counted
from leafsight.training.inputs.corpus import Corpus
from leafsight.training.run_folder import RunFolder

TEMPERATURE = 2.0


@dataclass(frozen=True)
class Lesson:
    """The teacher's logits for some rows of a batch, and for some of the student's classes."""

    rows: list[int]
    columns: list[int]
    logits: Tensor

    def loss(self, student_logits: Tensor) -> Tensor:
        student = student_logits[self.rows][:, self.columns] / TEMPERATURE
        teacher = self.logits.to(student.device) / TEMPERATURE
        divergence = F.kl_div(student.log_softmax(1), teacher.softmax(1), reduction="sum")
        return TEMPERATURE**2 * divergence / len(student_logits)


class Teacher:
    """It teaches only on photos of the labels that it shares with the student, matched by name."""

    def __init__(self, run: RunFolder, corpus: Corpus, cache: Path, device: torch.device) -> None:
        own_labels = run.read_settings().labels
        shared = [label for label in corpus.labels if label in own_labels]
        if len(shared) < 2:
            raise UsageError(f"The teacher {run.path} shares fewer than two labels with the data.")
        taught = [example for example in corpus.part("train") if example.label in shared]
        # Away from the sources that it learned from, it would teach its own mistakes.
        sources = {example.source for example in run.training_examples()} - {""}
        taught = [example for example in taught if example.source in sources] or taught
        say(f"The teacher teaches {len(shared)} classes on {counted(len(taught), 'photo')}.")
        key = hashlib.sha256(fingerprint(run.checkpoint_file) + corpus.digest().encode())
        key.update(ascii([corpus.fingerprints[example.path] for example in taught]).encode())
        file = cache / f"{key.hexdigest()[:32]}.npy"
        if not file.exists():
            logits = _logits(run, taught, device)
            with atomic_file(file) as stored:
                np.save(stored, logits.numpy())
        self._logits = torch.from_numpy(np.load(file))[:, [own_labels.index(s) for s in shared]]
        self._row_of = {example.path: row for row, example in enumerate(taught)}
        self._columns = [corpus.labels.index(label) for label in shared]

    def lesson(self, batch: Sequence[Example]) -> Lesson:
        rows = [row for row, example in enumerate(batch) if example.path in self._row_of]
        return Lesson(
            rows, self._columns, self._logits[[self._row_of[batch[r].path] for r in rows]]
        )


@torch.no_grad()
def _logits(run: RunFolder, examples: Sequence[Example], device: torch.device) -> Tensor:
    network, framing = run.best_network().to(device), run.read_settings().recipe.framing
    photos = map_in_order(lambda example: read_pixels(example.path, framing), examples)
    batches = chunks(track(photos, len(examples), "Asking the teacher"), 8)
    return torch.cat([network(torch.from_numpy(np.stack(b)).to(device)).cpu() for b in batches])
