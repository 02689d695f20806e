"""Fitting a trained network with everything that its verdicts need, on validation photos."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import torch

from leafsight.datasets.examples import ORDER, Example, Split, in_split
from leafsight.diagnosis.model_file import Thresholds
from leafsight.diagnosis.results import Reading
from leafsight.diagnosis.verdicts import Judge
from leafsight.evaluation.scores import Outcome
from leafsight.export.graph import ModelGraph, heat_for
from leafsight.export.novelty import Guard, Novelty, novelty_sample
from leafsight.fitting.predictions import Labels, Prediction
from leafsight.fitting.thresholds import AT_HOME, fit_temperature, fit_thresholds, recalibrated
from leafsight.networks.network import Network
from leafsight.photos.decoding import Pixels

Batches: TypeAlias = Callable[[Sequence[Example]], Iterator[Pixels]]


@dataclass(frozen=True)
class Calibrated:
    graph: ModelGraph  # On the CPU.
    thresholds: Thresholds
    outcomes: dict[Split, list[Outcome]]  # Of the validation split, then of any test split.


@torch.no_grad()
def uncalibrated_graph(
    network: Network, train: Sequence[Example], batches_of: Batches, device: torch.device
) -> ModelGraph:
    """On the CPU, with its novelty score and heat maps, at a temperature of 1."""
    sample = novelty_sample(train)
    network.to(device)
    embeddings = [
        network.embedding(network.features(torch.from_numpy(pixels).to(device))).cpu()
        for pixels in batches_of(sample)
    ]
    heat = heat_for(network.cpu(), torch.from_numpy(next(batches_of(train[:4]))))
    novelty = Novelty(torch.cat(embeddings), [example.label for example in sample])
    return ModelGraph(network, novelty, heat)


@torch.no_grad()
def calibrate(
    network: Network,
    labels: list[str],
    examples: list[Example],
    batches_of: Batches,
    device: torch.device,
    guard: Guard | None = None,
) -> Calibrated:
    """Nothing is fitted on the test split."""
    train, val, test = (in_split(examples, split) for split in ORDER)
    graph = uncalibrated_graph(network, train, batches_of, device)

    def read(part: Sequence[Example]) -> list[Reading]:
        graph.to(device)
        outputs = (graph.outputs(torch.from_numpy(b).to(device)) for b in batches_of(part))
        return [
            Reading(**{name: row.numpy() for name, row in zip(own, rows, strict=True)})
            for own in outputs
            for rows in zip(*(output.cpu() for output in own.values()), strict=True)
        ]

    own_labels = Labels(labels)
    predictions = [Prediction(*pair, own_labels) for pair in zip(val, read(val), strict=True)]
    graph.temperature = fit_temperature(predictions)
    predictions = recalibrated(predictions, graph.temperature)
    thresholds = fit_thresholds(predictions, AT_HOME)
    graph.guard, graph.novelty_limit = guard, thresholds.novelty
    readings: dict[Split, list[Reading]] = {
        "val": read(val) if guard else [prediction.reading for prediction in predictions],
        "test": read(test),
    }
    judge = Judge(labels, thresholds, None)
    outcomes = {
        split: list(map(Outcome, in_split(examples, split), map(judge.verdict, part)))
        for split, part in readings.items()
        if part
    }
    return Calibrated(graph.cpu(), thresholds, outcomes)
