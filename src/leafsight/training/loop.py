"""The epochs: train, validate, checkpoint."""

import math
import time
from collections.abc import Iterator, Sequence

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
from leafsight.networks.patch_transformer import Logits
from leafsight.support.progress import Progress, say
from leafsight.support.text import duration
from leafsight.training.budget import Clock, StepBudget, TimeBudget
from leafsight.training.hardware import describe_hardware
from leafsight.training.inputs.corpus import Corpus
from leafsight.training.inputs.loader import Batch, EpochSampler, training_loader
from leafsight.training.objective import Criterion, Distillation
from leafsight.training.optimizers import build_optimizer, learning_rate_at
from leafsight.training.recipes import Recipe
from leafsight.training.run_folder import Checkpoint, EpochMetrics, RunSettings

# In a shorter epoch, batch norm's running averages lag behind the weights.
_STEPS_FOR_RUNNING_AVERAGES = 20


class Meter:
    """Sums of loss and right answers. They stay on the device, so a step need not wait for it."""

    def __init__(self) -> None:
        self.photos = 0
        self._loss: Tensor | float = 0.0
        self._right: Tensor | int = 0

    def add(self, logits: Tensor, targets: Tensor) -> "Meter":
        self.photos += len(targets)
        self._loss = self._loss + F.cross_entropy(logits.float(), targets, reduction="sum")
        self._right = self._right + (logits.argmax(1) == targets).sum()
        return self

    def loss(self) -> float:
        return float(self._loss) / self.photos

    def accuracy(self) -> float:
        return int(self._right) / self.photos

    def over_all_processes(self) -> "Meter":
        parts, whole = gather_object([(self.photos, float(self._loss), int(self._right))]), Meter()
        whole.photos, whole._loss, whole._right = map(sum, zip(*parts, strict=True))
        return whole


class Trainer:
    """A network with its optimiser and criterion, as Accelerate has prepared them."""

    def __init__(
        self,
        network: Network,
        labels: Sequence[str],
        recipe: Recipe,
        accelerator: Accelerator,
        distillation: Distillation | None = None,
    ) -> None:
        self.network, self.recipe, self.accelerator = network, recipe, accelerator
        network.on(accelerator.device)
        self.wrapped, self.optimizer = accelerator.prepare(
            network, build_optimizer(network, recipe)
        )
        self._criterion = Criterion(labels, recipe.label_smoothing, distillation)
        self._criterion.to(accelerator.device)

    def step(self, batch: Batch, progress: float, meter: Meter) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = group["rate"] * learning_rate_at(self.recipe, progress)
        batch = batch.to(self.accelerator.device)
        outputs = self.wrapped(batch.pixels)
        logits, sickness = outputs if isinstance(outputs, Logits) else (outputs, None)
        self.accelerator.backward(self._criterion(logits, sickness, batch))
        self.optimizer.step()
        self.optimizer.zero_grad()
        meter.add(logits.detach(), batch.targets)

    def restore(self, checkpoint: Checkpoint) -> None:
        self.network.load_state_dict(checkpoint.weights)
        self.optimizer.load_state_dict(checkpoint.optimizer)
        if self.accelerator.scaler and checkpoint.scaler:
            self.accelerator.scaler.load_state_dict(checkpoint.scaler)

    def record(self, checkpoint: Checkpoint, metrics: EpochMetrics, finished: bool) -> None:
        scaler = self.accelerator.scaler
        checkpoint.optimizer = {} if finished else self.optimizer.state_dict()
        checkpoint.scaler = scaler.state_dict() if scaler else {}
        checkpoint.record(self.network, metrics, describe_hardware(self.accelerator), finished)


def run_epochs(
    trainer: Trainer,
    corpus: Corpus,
    settings: RunSettings,
    checkpoint: Checkpoint,
    clock: Clock,
    guarded: bool,
) -> Iterator[Checkpoint]:
    """Go on from `checkpoint` to the end of the budget, yielding it after each epoch."""
    accelerator, recipe = trainer.accelerator, settings.recipe
    rank, processes = accelerator.process_index, accelerator.num_processes
    sampler = EpochSampler(corpus.part("train"), recipe, settings.seed, rank, processes)
    budget = _budget(settings, corpus, len(sampler), len(checkpoint.history), clock, guarded)
    loader = training_loader(corpus, sampler, accelerator)
    if checkpoint.history:
        trainer.restore(checkpoint)

    def work_done() -> float:
        return budget.progress if settings.minutes else recipe.work_done(budget.progress)

    with Progress("Training", work_done()) as progress:
        while not checkpoint.finished:
            epoch, started, meter = len(checkpoint.history) + 1, time.monotonic(), Meter()
            # Dropout too follows from the seed and the epoch, so a resumed run is exact.
            torch.manual_seed(
                np.random.default_rng((settings.seed, epoch, 1 + rank)).integers(2**62)
            )
            trainer.wrapped.train()
            sampler.set_epoch(epoch, budget.forecast())
            for batch in loader:
                trainer.step(batch, budget.progress, meter)
                budget.spend(len(batch.targets))
                if progress.is_due():
                    progress.update(work_done(), f"epoch {epoch}, loss {meter.loss():.3f}")
                if budget.progress >= 1:
                    break
            if len(sampler) < _STEPS_FOR_RUNNING_AVERAGES:
                _update_batch_norm(trainer.network, corpus, recipe.batch_size)
            trained, seconds = meter.over_all_processes(), time.monotonic() - started
            val = validate(trainer.network, corpus, corpus.part("val")[rank::processes])
            metrics = epoch_metrics(
                epoch,
                trained,
                val.over_all_processes(),
                learning_rate=trainer.optimizer.param_groups[0]["lr"],
                size=batch.pixels.shape[1],
                epoch_seconds=seconds,
                seconds=clock.seconds(),
            )
            trainer.record(checkpoint, metrics, finished=budget.progress >= 1)
            progress.clear()
            say(
                f"Epoch {epoch}: loss {metrics.train_loss:.3f}, validation accuracy "
                f"{metrics.val_accuracy:.2%}, {metrics.photos_per_second:.0f} photos/s, "
                f"about {duration(progress.seconds_left(work_done()))} left."
            )
            yield checkpoint


@torch.no_grad()
def validate(network: Network, corpus: Corpus, examples: Sequence[Example]) -> Meter:
    if not examples:
        return Meter()
    device = network.eval().mean.device
    logits = [network(torch.from_numpy(pixels).to(device)) for pixels in corpus.batches(examples)]
    return Meter().add(torch.cat(logits).cpu(), torch.from_numpy(corpus.targets(examples)))


def epoch_metrics(
    epoch: int,
    train: Meter,
    val: Meter,
    *,
    learning_rate: float,
    size: int,
    epoch_seconds: float,
    seconds: float,
) -> EpochMetrics:
    if not math.isfinite(train.loss()):
        raise TrainingError(f"Training diverged in epoch {epoch}. Try another --recipe or --seed.")
    return EpochMetrics(
        epoch=epoch,
        train_loss=train.loss(),
        train_accuracy=train.accuracy(),
        val_loss=val.loss(),
        val_accuracy=val.accuracy(),
        learning_rate=learning_rate,
        size=size,
        photos_per_second=train.photos / epoch_seconds,
        seconds=seconds,
    )


def _budget(
    settings: RunSettings, corpus: Corpus, steps: int, epochs_done: int, clock: Clock, guarded: bool
) -> StepBudget | TimeBudget:
    if settings.minutes is None:
        return StepBudget(settings.recipe.epochs * steps, epochs_done * steps)
    closing_photos = 2 * len(corpus.part("val")) + len(corpus.part("test"))
    closing_photos += len(novelty_sample(corpus.part("train")))
    networks = 2 if guarded else 1
    return TimeBudget(settings.minutes, clock, epochs_done > 0, networks * closing_photos, networks)


@torch.no_grad()
def _update_batch_norm(network: Network, corpus: Corpus, batch_size: int) -> None:
    """Replace the running averages by plain ones over the training photos."""
    modules = network.train().modules()
    norms = {m: m.momentum for m in modules if isinstance(m, nn.BatchNorm2d) and m.training}
    for norm in norms:
        norm.reset_running_stats()
        norm.momentum = None
    train = corpus.part("train")[: _STEPS_FOR_RUNNING_AVERAGES * batch_size]
    steps = max(len(train) // batch_size, 1)
    for first in range(steps):
        network(torch.from_numpy(corpus.pixels(train[first::steps])).to(network.mean.device))
    for norm, momentum in norms.items():
        norm.momentum = momentum
