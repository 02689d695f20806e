"""The epochs: train, validate, checkpoint."""

import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from torch import Tensor, nn
from torch.nn import functional as F

from leafsight.datasets.examples import Example
from leafsight.errors import TrainingError
from leafsight.export.novelty import novelty_sample
from leafsight.networks.network import Network
from leafsight.support.iteration import core_count
from leafsight.support.progress import Progress, say
from leafsight.support.text import duration
from leafsight.training.budget import Clock, StepBudget, TimeBudget
from leafsight.training.hardware import describe_hardware
from leafsight.training.inputs.augmentation import AUGMENTATIONS
from leafsight.training.inputs.backgrounds import Scenery
from leafsight.training.inputs.corpus import Corpus
from leafsight.training.inputs.loader import (
    augmented_batch,
    balanced,
    shuffled_batches,
    steps_per_epoch,
)
from leafsight.training.objective import Lesson, Teacher
from leafsight.training.optimizers import build_optimizer, learning_rate_at
from leafsight.training.recipes import Recipe
from leafsight.training.run_folder import Checkpoint, EpochMetrics
from leafsight.training.settings import RunSettings

STEPS_TO_KEEP_UP = 20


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


def run_epochs(
    learner: Learner,
    corpus: Corpus,
    settings: RunSettings,
    checkpoint: Checkpoint,
    clock: Clock,
    teacher: Teacher | None,
) -> Iterator[Checkpoint]:
    """Go on from `checkpoint` to the end of the budget, yielding it after each epoch."""
    accelerator, recipe, train = learner.accelerator, settings.recipe, corpus.part("train")
    rank, processes = accelerator.process_index, accelerator.num_processes
    steps = steps_per_epoch(len(train), recipe.batch_size, processes)
    budget = _budget(settings, corpus, steps, len(checkpoint.history), clock)
    _restore(learner, checkpoint)
    augmentation, scenery = AUGMENTATIONS[recipe.augmentation], Scenery(corpus)

    def work_done() -> float:
        return budget.progress if settings.minutes else recipe.work_done(budget.progress)

    with Progress("Training", work_done()) as progress, ThreadPoolExecutor(core_count()) as pool:
        while not checkpoint.finished:
            epoch, started, tally = len(checkpoint.history) + 1, time.monotonic(), Tally()
            # All chance follows from the seed and the epoch, so a resumed run repeats none of it.
            order_rng = np.random.default_rng((settings.seed, epoch))
            own_rng = np.random.default_rng((settings.seed, epoch, 1 + rank))
            torch.manual_seed(int(own_rng.integers(2**62)))
            learner.wrapped.train()
            drawn = balanced(train, recipe, order_rng)
            for batch in shuffled_batches(drawn, steps, order_rng, rank, processes):
                size = recipe.size_at(budget.progress)
                pixels, targets = augmented_batch(
                    corpus, batch, augmentation, scenery, size, own_rng, pool
                )
                lesson = teacher.lesson(batch) if teacher else None
                tally.add(learner.step(pixels, targets, budget.progress, lesson), targets)
                budget.spend(len(batch))
                progress.update(work_done(), f"epoch {epoch}, loss {tally.loss / tally.photos:.3f}")
                if budget.progress >= 1:
                    break
            if steps < STEPS_TO_KEEP_UP:
                recount_statistics(learner.network, corpus, recipe.batch_size)
            metrics = _measure(learner, corpus, tally, epoch, size, started, clock)
            _record(learner, checkpoint, metrics, finished=budget.progress >= 1)
            progress.clear()
            say(
                f"Epoch {epoch}: loss {metrics.train_loss:.3f}, validation accuracy "
                f"{metrics.val_accuracy:.2%}, {metrics.photos_per_second:.0f} photos/s, "
                f"about {duration(progress.seconds_left(work_done()))} left."
            )
            yield checkpoint


@torch.no_grad()
def validate(network: Network, corpus: Corpus, examples: Sequence[Example]) -> Tally:
    network.eval()
    tally = Tally()
    if examples:
        device = network.mean.device
        logits = [network(torch.from_numpy(b).to(device)).cpu() for b in corpus.batches(examples)]
        tally.add(torch.cat(logits), torch.from_numpy(corpus.targets(examples)))
    return tally


def _budget(
    settings: RunSettings, corpus: Corpus, steps: int, epochs_done: int, clock: Clock
) -> StepBudget | TimeBudget:
    if settings.minutes is None:
        return StepBudget(settings.recipe.epochs * steps, epochs_done * steps)
    closing_photos = 2 * len(corpus.part("val")) + len(corpus.part("test"))
    closing_photos += len(novelty_sample(corpus.part("train"))[0])
    return TimeBudget(settings.minutes, clock, epochs_done > 0, closing_photos)


def _measure(
    learner: Learner,
    corpus: Corpus,
    tally: Tally,
    epoch: int,
    size: int,
    started: float,
    clock: Clock,
) -> EpochMetrics:
    seconds, accelerator = time.monotonic() - started, learner.accelerator
    own_share = corpus.part("val")[accelerator.process_index :: accelerator.num_processes]
    return epoch_metrics(
        epoch,
        tally.over_all_processes(),
        validate(learner.network, corpus, own_share).over_all_processes(),
        learning_rate=learner.optimizer.param_groups[0]["lr"],
        size=size,
        epoch_seconds=seconds,
        seconds=clock.seconds(),
    )


def _restore(learner: Learner, checkpoint: Checkpoint) -> None:
    if checkpoint.history and not checkpoint.finished:
        learner.network.load_state_dict(checkpoint.weights)
        learner.optimizer.load_state_dict(checkpoint.optimizer)
        if learner.accelerator.scaler and checkpoint.scaler:
            learner.accelerator.scaler.load_state_dict(checkpoint.scaler)


def _record(
    learner: Learner, checkpoint: Checkpoint, metrics: EpochMetrics, finished: bool
) -> None:
    scaler = learner.accelerator.scaler
    checkpoint.optimizer = {} if finished else learner.optimizer.state_dict()
    checkpoint.scaler = scaler.state_dict() if scaler else {}
    checkpoint.record(learner.network, metrics, describe_hardware(learner.accelerator), finished)


@torch.no_grad()
def recount_statistics(network: Network, corpus: Corpus, batch_size: int) -> None:
    modules = network.train().modules()
    norms = {m: m.momentum for m in modules if isinstance(m, nn.BatchNorm2d) and m.training}
    for norm in norms:
        norm.reset_running_stats()
        norm.momentum = None  # A plain average.
    train = corpus.part("train")[: STEPS_TO_KEEP_UP * batch_size]
    steps = max(len(train) // batch_size, 1)
    for first in range(steps):
        network(torch.from_numpy(corpus.pixels(train[first::steps])).to(network.mean.device))
    for norm, momentum in norms.items():
        norm.momentum = momentum
