"""The files of one run."""

import contextlib
import csv
import json
import shutil
from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from leafsight.datasets.examples import Example, in_split
from leafsight.datasets.fingerprints import fingerprints
from leafsight.datasets.reading import read_examples
from leafsight.diagnosis.model_file import FINGERPRINT_BYTES
from leafsight.errors import TrainingError, UsageError
from leafsight.networks.catalogue import build_network
from leafsight.networks.network import Network
from leafsight.support.files import atomic_file, is_occupied, write_atomically
from leafsight.support.text import csv_line
from leafsight.training.checkpoint import Checkpoint, EpochMetrics
from leafsight.training.settings import RUN_FORMAT, RunSettings


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings_file = path / "settings.json"
        self.split_file = path / "split.csv"
        self.metrics_file = path / "metrics.csv"
        self.curves_file = path / "curves.png"
        self.checkpoint_file = path / "checkpoint.pt"
        self.scores_file = path / "scores.json"
        self.predictions_file = path / "predictions.csv"
        self.confusion_file = path / "confusion.png"
        self.report_file = path / "report.html"
        self.model_file = path / "model.onnx"
        self.cache_folder = path / ".decoded"

    def stored_settings(self, resume: bool) -> RunSettings | None:
        """The run to go on with, or None where the folder is free for a new one."""
        if self.settings_file.exists():
            if not resume:
                raise UsageError(
                    f"{self.path} already holds a run. Add --resume to go on with it, or choose "
                    "another --out."
                )
            return self.read_settings()
        if is_occupied(self.path):
            raise UsageError(f"{self.path} is in use, and not by a run. Choose another --out.")
        return None

    def read_settings(self) -> RunSettings:
        if not self.settings_file.is_file():
            raise UsageError(f"{self.path} is not a run folder: it has no settings.json.")
        try:
            stored = json.loads(self.settings_file.read_bytes())
            if stored["format_version"] > RUN_FORMAT:
                raise TrainingError(f"{self.path} is from a newer leafsight. Upgrade to open it.")
            return RunSettings.model_validate(stored)
        except (ValueError, KeyError, TypeError) as error:
            raise TrainingError(f"{self.settings_file} is damaged, or not leafsight's.") from error

    def write_settings(self, settings: RunSettings) -> None:
        write_atomically(self.settings_file, json.dumps(settings.model_dump(), indent=2) + "\n")

    def read_checkpoint(self) -> Checkpoint | None:
        if not self.checkpoint_file.exists():
            return None
        try:
            stored = torch.load(self.checkpoint_file, map_location="cpu", weights_only=True)
            history = [EpochMetrics(**row) for row in stored.pop("history")]
            return Checkpoint(**stored, history=history)
        except Exception as error:  # The loader has no error type of its own.
            raise TrainingError(f"{self.checkpoint_file} is damaged.") from error

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        stored = vars(checkpoint) | {"history": [asdict(row) for row in checkpoint.history]}
        with atomic_file(self.checkpoint_file) as file:
            try:
                torch.save(stored, file)
            except RuntimeError as error:  # PyTorch wraps a failed write, such as a full disk.
                raise error.__context__ or error from None

    def write_metrics(self, history: list[EpochMetrics]) -> None:
        rows = (csv_line(round(value, 6) for value in vars(row).values()) for row in history)
        header = csv_line(column.name for column in fields(EpochMetrics))
        write_atomically(self.metrics_file, header + "".join(rows))

    def read_metrics(self) -> list[EpochMetrics]:
        with self.metrics_file.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        return [EpochMetrics(**{name: json.loads(row[name]) for name in row}) for row in rows]

    def training_examples(self) -> list[Example]:
        self.read_settings()
        return in_split(read_examples(self.split_file), "train")

    def learned_photos(self) -> frozenset[bytes]:
        """The starts of the fingerprints of its training photos."""
        digests = fingerprints(self.training_examples()).values()
        return frozenset(digest[:FINGERPRINT_BYTES] for digest in digests)

    def best_network(self) -> Network:
        settings, checkpoint = self.read_settings(), self.read_checkpoint()
        if checkpoint is None:
            raise TrainingError(f"{self.path} has not finished its first epoch.")
        size = settings.recipe.framing.size
        network = build_network(settings.network, len(settings.labels), size=size)
        network.load_state_dict(checkpoint.best_weights)
        return network.eval()

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep other runs out. The decoded photos stay only while a resume could use them."""
        created = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise TrainingError(f"Another process is training in {self.path}.") from None
        try:
            for left_by_a_kill in list(self.path.rglob(".*.partial")):
                left_by_a_kill.unlink()
            yield
        finally:
            if self.model_file.exists() or not self.settings_file.exists():
                shutil.rmtree(self.cache_folder, ignore_errors=True)
            lock.release()
            if created and not self.settings_file.exists():
                with contextlib.suppress(OSError):
                    Path(lock.lock_file).unlink(missing_ok=True)
                    self.path.rmdir()
