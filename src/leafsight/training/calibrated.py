"""A trained network, fitted with everything that its verdicts need."""

import itertools
from collections import Counter, defaultdict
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
from leafsight.training.graph import ModelGraph, heat_for
from leafsight.training.novelty import NOVELTY_PHOTOS, Distance, Novelty
from leafsight.training.quality import photo_quality

_PHOTOS_FOR_A_KIND = 30


@dataclass(frozen=True)
class Calibrated:
    graph: ModelGraph
    thresholds: Thresholds
    outcomes: dict[Split, list[Outcome]]  # Of the validation split, then of any test split.


@torch.no_grad()
def calibrate(network: Network, corpus: Corpus) -> Calibrated:
    """Nothing is fitted on the test split."""
    sample, kinds = _evenly_by_kind(corpus.part("train"), NOVELTY_PHOTOS)
    val = corpus.part("val")
    on_val = _measure(network, corpus, val)
    novelty = Novelty(Distance(_measure(network, corpus, sample)[1], kinds), on_val[1], on_val[0])
    temperature = fit_temperature(on_val[0], torch.tensor(corpus.targets(val)))

    def as_readings(logits: Tensor, pooled: Tensor, *quality: Tensor) -> list[Reading]:
        outputs = ((logits / temperature).softmax(1), novelty(pooled, logits), *quality)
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
        rows.append((network.head(features), network.pooled(features), *photo_quality(pixels)))
    return [torch.cat(column) for column in zip(*rows, strict=True)]


def _evenly_by_kind(examples: Sequence[Example], count: int) -> tuple[list[Example], Tensor]:
    """A class in a lab and in a field are two kinds, where each source has enough photos of it."""
    sizes = Counter((example.label, example.source) for example in examples)
    by_kind = defaultdict(list)
    for example in examples:
        own_kind = sizes[example.label, example.source] >= _PHOTOS_FOR_A_KIND
        by_kind[example.label, example.source if own_kind else ""].append(example)
    numbered = ([(e, kind) for e in part] for kind, part in enumerate(by_kind.values()))
    rounds = itertools.chain.from_iterable(itertools.zip_longest(*numbered))
    chosen = list(
        itertools.islice(filter(None, rounds), max(count, _PHOTOS_FOR_A_KIND * len(by_kind)))
    )
    return [example for example, _ in chosen], torch.tensor([kind for _, kind in chosen])
