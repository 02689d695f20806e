"""The end of a run: calibrate the best epoch, export it, and score the exported file."""

import itertools
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from leafsight.datasets.credits import credits_for
from leafsight.datasets.examples import Example, Split
from leafsight.diagnosis.model import Model
from leafsight.diagnosis.model_file import ModelInfo, Origin, Score, Thresholds, pack_fingerprints
from leafsight.diagnosis.results import Reading
from leafsight.diagnosis.verdicts import Judge
from leafsight.evaluation.plots import confusion_picture
from leafsight.evaluation.report import write_score_report
from leafsight.evaluation.scores import Outcome, Scores, score
from leafsight.evaluation.tables import headlines
from leafsight.files import write_atomically
from leafsight.labels import crops_without_healthy
from leafsight.networks.fused_resnet import WeightedFusion
from leafsight.networks.network import Network
from leafsight.parallel import map_in_order
from leafsight.progress import say, track
from leafsight.text import csv_line, printable
from leafsight.training.calibration import fit_temperature, fit_thresholds
from leafsight.training.corpus import Corpus
from leafsight.training.export import check_agreement, sealed, to_onnx
from leafsight.training.graph import ModelGraph, heat_for, pool
from leafsight.training.novelty import NOVELTY_PHOTOS, Novelty
from leafsight.training.quality import photo_quality
from leafsight.training.run_folder import RunFolder

_PHOTOS_COMPARED = 24


def release_model(run: RunFolder, corpus: Corpus) -> None:
    say("Calibrating and exporting the best epoch.")
    network, val = run.best_network(), corpus.part("val")
    graph, val_readings = _calibrated(network, corpus)
    info = _describe(run, corpus, network, fit_thresholds(val_readings, val, corpus.labels))
    proto = to_onnx(graph, info.framing.size)
    model = Model(sealed(proto, info))
    check_agreement(graph, model, corpus.pixels(val[:_PHOTOS_COMPARED]))

    judge = Judge(info.labels, info.thresholds, None)
    test_readings = itertools.chain.from_iterable(
        map_in_order(model.read, corpus.batches(corpus.part("test"), 4))
    )
    scores: dict[str, Scores] = {}
    splits: tuple[Split, ...] = ("val", "test")
    for split, readings in zip(splits, (val_readings, test_readings), strict=True):
        if examples := corpus.part(split):
            verdicts = track(map(judge.verdict, readings), len(examples), "Scoring")
            outcomes = list(map(Outcome, examples, verdicts))
            scores[split] = final = score(outcomes, model.labels, split)
    _write_results(run, model, outcomes, final, _fusion_weights(network))
    stored = {split: Score(**vars(part)) for split, part in scores.items() if part.photos}
    # Written last: a run with a model file is a finished run.
    write_atomically(run.model_file, sealed(proto, info.model_copy(update={"scores": stored})))
    say(f"Wrote {run.model_file} and {run.report_file}.")


@torch.no_grad()
def _calibrated(network: Network, corpus: Corpus) -> tuple[ModelGraph, list[Reading]]:
    """The finished graph, and what it reads from the validation photos."""
    sample, val = _evenly_by_class(corpus.part("train"), NOVELTY_PHOTOS), corpus.part("val")
    novelty = Novelty(_measure(network, corpus, sample)[1], torch.tensor(corpus.targets(sample)))
    logits, pooled, *quality = _measure(network, corpus, val)
    temperature = fit_temperature(logits, torch.tensor(corpus.targets(val)))
    outputs = ((logits / temperature).softmax(1), novelty(pooled), *quality)
    readings = list(map(Reading, *(output.numpy() for output in outputs)))
    heat = heat_for(network, torch.from_numpy(corpus.pixels(val[:4])))
    return ModelGraph(network, temperature, novelty, heat), readings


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


def _describe(run: RunFolder, corpus: Corpus, network: Network, limits: Thresholds) -> ModelInfo:
    settings, checkpoint = run.read_settings(), run.read_checkpoint()
    assert checkpoint is not None
    shaping: tuple[Split, ...] = ("train", "val")
    return ModelInfo(
        labels=corpus.labels,
        framing=settings.recipe.framing,
        thresholds=limits,
        origin=Origin(
            data=printable(Path(settings.data).resolve().name),
            network=settings.network,
            parameters=sum(parameter.numel() for parameter in network.parameters()),
            recipe=settings.recipe.name,
            epochs=len(checkpoint.history),
            seed=settings.seed,
            hardware=checkpoint.hardware,
        ),
        credits=credits_for(example.source for example in corpus.examples),
        seen={
            split: pack_fingerprints(corpus.fingerprints[e.path] for e in corpus.part(split))
            for split in shaping
        },
    )


def _fusion_weights(network: Network) -> dict[str, float]:
    fusions = [module for module in network.modules() if isinstance(module, WeightedFusion)]
    return fusions[0].learned() if fusions else {}


def _write_results(
    run: RunFolder, model: Model, outcomes: list[Outcome], scores: Scores, fusion: dict[str, float]
) -> None:
    extras = {"fusion_weights": fusion} if fusion else {}
    write_atomically(run.scores_file, json.dumps(scores.model_dump() | extras, indent=2) + "\n")
    rows = (
        (str(o.example.path), o.example.label, o.result.label, o.result.confidence, o.result.status)
        for o in outcomes
    )
    header = csv_line(("path", "label", "predicted", "confidence", "status"))
    write_atomically(run.predictions_file, header + "".join(map(csv_line, rows)))
    write_atomically(run.confusion_file, confusion_picture(scores.confusion))
    curves = run.curves_file.read_bytes()
    write_score_report(run.report_file, model, outcomes, scores, curves=curves)
    for line in headlines(scores):
        say(line)
    if fusion:
        say("Learned fusion: " + ", ".join(f"{name} {w:.3f}" for name, w in fusion.items()) + ".")
    if crops := crops_without_healthy(model.labels):
        say(
            f"Answers on {', '.join(crops)} will be unsure: the data has no healthy class for them."
        )
