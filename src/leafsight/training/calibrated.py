"""A trained network, fitted with everything that its verdicts need."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from leafsight.datasets.examples import Example, Split
from leafsight.diagnosis.model_file import Thresholds
from leafsight.diagnosis.results import Reading
from leafsight.diagnosis.verdicts import Judge
from leafsight.evaluation.scores import Outcome
from leafsight.networks.network import Network
from leafsight.training.calibration import fit_temperature, fit_thresholds
from leafsight.training.corpus import Corpus
from leafsight.training.graph import ModelGraph, heat_for, pool
from leafsight.training.novelty import NOVELTY_PHOTOS, Novelty
from leafsight.training.quality import photo_quality


@dataclass(frozen=True)
class Calibrated:
    graph: ModelGraph
    thresholds: Thresholds
    outcomes: dict[Split, list[Outcome]]  # Of the validation split, then of any test split.


@torch.no_grad()
def calibrate(network: Network, corpus: Corpus) -> Calibrated:
    """Nothing is fitted on the test split."""
    sample, val = _evenly_by_class(corpus.part("train"), NOVELTY_PHOTOS), corpus.part("val")
    novelty = Novelty(_measure(network, corpus, sample)[1], torch.tensor(corpus.targets(sample)))
    on_val = _measure(network, corpus, val)
    temperature = fit_temperature(on_val[0], torch.tensor(corpus.targets(val)))

    def as_readings(logits: Tensor, pooled: Tensor, *quality: Tensor) -> list[Reading]:
        outputs = ((logits / temperature).softmax(1), novelty(pooled), *quality)
        return list(map(Reading, *(output.numpy() for output in outputs)))

    readings: dict[Split, list[Reading]] = {"val": as_readings(*on_val)}
    thresholds = fit_thresholds(readings["val"], val, corpus.labels)
    if test := corpus.part("test"):
        readings["test"] = as_readings(*_measure(network, corpus, test))
    judge = Judge(corpus.labels, thresholds, None)
    outcomes = {
        split: list(map(Outcome, corpus.part(split), map(judge.verdict, part)))
        for split, part in readings.items()
    }
    heat = heat_for(network, torch.from_numpy(corpus.pixels(val[:4])))
    return Calibrated(ModelGraph(network, temperature, novelty, heat), thresholds, outcomes)


def _measure(network: Network, corpus: Corpus, examples: Sequence[Example]) -> list[Tensor]:
    """Logits, pooled features, brightness and sharpness."""
    rows = []
    for pixels in map(torch.from_numpy, corpus.batches(examples, 8)):
        features = network.features(pixels)
        rows.append((network.head(features), pool(network, features), *photo_quality(pixels)))
    return [torch.cat(column) for column in zip(*rows, strict=True)]


def _evenly_by_class(examples: Sequence[Example], count: int) -> list[Example]:
    by_class = defaultdict(list)
    for example in examples:
        by_class[example.label].append(example)
    rounds = itertools.chain.from_iterable(itertools.zip_longest(*by_class.values()))
    return list(itertools.islice(filter(None, rounds), max(count, 2 * len(by_class))))
