"""The epochs: train, validate, checkpoint."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from leafsight.datasets.examples import Example
from leafsight.export.novelty import novelty_sample
from leafsight.networks.network import Network
from leafsight.support.parallel import core_count
from leafsight.support.progress import Progress, say
from leafsight.support.quantities import duration
from leafsight.training.batch_statistics import STEPS_TO_KEEP_UP, recount_statistics
from leafsight.training.budget import Clock, StepBudget, TimeBudget
from leafsight.training.checkpoint import Checkpoint, EpochMetrics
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
from leafsight.training.learner import Learner
from leafsight.training.objective import Teacher
from leafsight.training.settings import RunSettings
from leafsight.training.tally import Tally, epoch_metrics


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
