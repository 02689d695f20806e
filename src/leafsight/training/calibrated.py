"""A trained network, fitted with everything that its verdicts need."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from leafsight.datasets.examples import Example, Split
from leafsight.diagnosis.model_file import Thresholds
from leafsight.diagnosis.results import Reading
from leafsight.diagnosis.verdicts import Judge
from leafsight.evaluation.scores import Outcome
from leafsight.export.calibration import fit_temperature, fit_thresholds
from leafsight.export.graph import ModelGraph, heat_for
from leafsight.export.novelty import Distance, Novelty, novelty_sample
from leafsight.export.quality import photo_quality
from leafsight.networks.network import Network
from leafsight.training.inputs.corpus import Corpus


@dataclass(frozen=True)
class Calibrated:
    graph: ModelGraph
    thresholds: Thresholds
    outcomes: dict[Split, list[Outcome]]  # Of the validation split, then of any test split.


@torch.no_grad()
def calibrate(network: Network, corpus: Corpus) -> Calibrated:
    """Nothing is fitted on the test split."""
    sample, kinds = novelty_sample(corpus.part("train"))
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
