"""The files of one run."""

import contextlib
import csv
import json
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import msgspec
import torch
from filelock import FileLock, Timeout
from matplotlib.ticker import MaxNLocator
from torch import Tensor

from leafsight.datasets.examples import Example
from leafsight.datasets.lists import read_saved_list, write_csv_list
from leafsight.datasets.seen import SeenPhotos
from leafsight.diagnosis.model_file import ModelInfo
from leafsight.errors import TrainingError, UsageError
from leafsight.evaluation.plots import new_figure, png_bytes
from leafsight.networks.catalogue import build_network
from leafsight.networks.network import Network
from leafsight.support.files import atomic_file, is_occupied, write_atomically
from leafsight.support.progress import say
from leafsight.support.text import csv_line
from leafsight.training.recipes import Recipe

RUN_FORMAT = 3
# A killed run's loader workers hold its lock until they notice, within 5 seconds.
_LOCK_WAIT_SECONDS = 7


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    format_version: int = RUN_FORMAT
    data: str
    network: str
    weights: str
    freeze: str | None
    recipe: Recipe
    minutes: float | None  # Where set, it ends the run in place of the recipe's epochs.
    seed: int
    unknown: str | None = None
    teacher: str | None = None
    guard: str | None = None  # The model that guards a small run, where that is not its start.
    # Known once the data is read.
    labels: list[str] = field(default_factory=list)
    data_digest: str = ""  # Of the split.
    given_digest: str = ""  # Of all the photos given. From format 3.


@dataclass(frozen=True)
class Provenance:
    """The photos behind a model, with those of its starting weights and its teacher."""

    seen: SeenPhotos = field(default_factory=SeenPhotos)
    credits: list[str] = field(default_factory=list)

    @classmethod
    def of_model(cls, info: ModelInfo) -> "Provenance":
        return cls(SeenPhotos.unpack(info.seen, info.seen_codes), info.credits)

    def __or__(self, other: "Provenance") -> "Provenance":
        return Provenance(self.seen | other.seen, list(dict.fromkeys(self.credits + other.credits)))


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
    seconds: float  # Since the run began, including those before a resume.

    def rank(self) -> tuple[float, float]:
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
    provenance: Provenance | None = None  # From format 3.

    def best_epoch(self) -> EpochMetrics:
        return max(self.history, key=EpochMetrics.rank)

    def record(
        self, network: Network, metrics: EpochMetrics, hardware: str, finished: bool
    ) -> None:
        state = network.state_dict()
        self.weights = {name: value.to("cpu", copy=True) for name, value in state.items()}
        self.hardware, self.finished = hardware, finished
        self.history.append(metrics)
        if self.best_epoch() is metrics:
            self.best_weights = self.weights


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
        self.teacher_file = self.cache_folder / "teacher.safetensors"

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
            return msgspec.convert(stored, RunSettings)
        except (ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
            raise TrainingError(f"{self.settings_file} is damaged, or not leafsight's.") from error

    def write_settings(self, settings: RunSettings) -> None:
        write_atomically(self.settings_file, json.dumps(asdict(settings), indent=2) + "\n")

    def read_checkpoint(self) -> Checkpoint | None:
        if not self.checkpoint_file.exists():
            return None
        try:
            stored = torch.load(self.checkpoint_file, map_location="cpu", weights_only=True)
            history = [EpochMetrics(**row) for row in stored.pop("history")]
            if packed := stored.get("provenance"):
                stored["provenance"] = Provenance(SeenPhotos.unpack(*packed[0]), packed[1])
            return Checkpoint(**stored, history=history)
        except Exception as error:  # The loader has no error type of its own.
            raise TrainingError(f"{self.checkpoint_file} is damaged.") from error

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        stored = vars(checkpoint) | {"history": [asdict(row) for row in checkpoint.history]}
        if provenance := checkpoint.provenance:
            stored["provenance"] = (provenance.seen.pack(), provenance.credits)
        with atomic_file(self.checkpoint_file) as file:
            try:
                torch.save(stored, file)
            except RuntimeError as error:  # PyTorch wraps a failed write, such as a full disk.
                raise error.__context__ or error from None

    def write_history(self, history: list[EpochMetrics]) -> None:
        rows = (csv_line(round(value, 6) for value in vars(row).values()) for row in history)
        header = csv_line(column.name for column in fields(EpochMetrics))
        with unless_open_elsewhere():
            write_atomically(self.metrics_file, header + "".join(rows))
        # On a thread, because a Ctrl-C that lands inside Matplotlib can be lost.
        with ThreadPoolExecutor(1) as aside, unless_open_elsewhere():
            write_atomically(self.curves_file, aside.submit(curves_picture, history).result())

    def read_metrics(self) -> list[EpochMetrics]:
        with self.metrics_file.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        return [EpochMetrics(**{name: json.loads(row[name]) for name in row}) for row in rows]

    def read_split(self) -> list[Example]:
        return read_saved_list(self.split_file)

    def write_split(self, examples: list[Example]) -> None:
        if not (self.split_file.exists() and self.read_split() == examples):
            write_csv_list(self.split_file, examples)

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
            lock.acquire(timeout=_LOCK_WAIT_SECONDS)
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
            if created and not is_occupied(self.path):
                with contextlib.suppress(OSError):
                    Path(lock.lock_file).unlink(missing_ok=True)
                    self.path.rmdir()


@contextlib.contextmanager
def unless_open_elsewhere() -> Iterator[None]:
    """For a file that is only there to be looked at. Windows cannot replace one that is open."""
    try:
        yield
    except PermissionError as error:
        say(f"{error.filename} was not updated: {error.strerror}. Is it open in another program?")


def curves_picture(history: list[EpochMetrics]) -> bytes:
    figure = new_figure(9, 3.6)
    epochs = [row.epoch for row in history]
    for axes, measure in zip(figure.subplots(1, 2), ("loss", "accuracy"), strict=True):
        for split, name in (("train", "training, augmented"), ("val", "validation")):
            values = [getattr(row, f"{split}_{measure}") for row in history]
            axes.plot(epochs, values, marker=".", label=name)
        axes.set(xlabel="epoch", ylabel=measure)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
        axes.legend()
    return png_bytes(figure)
