"""The whole experiment: from labelled photos of several sources to scores and a model file."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from leafsight.datasets.examples import ORDER, Example, Split
from leafsight.datasets.sources import credits_for, crop_sources
from leafsight.diagnosis.model_file import ModelInfo, Origin, Score, Thresholds
from leafsight.diagnosis.results import Reading
from leafsight.diagnosis.verdicts import Judge
from leafsight.errors import UsageError
from leafsight.evaluation.scores import Outcome, brief, score
from leafsight.experiments.new_places.discriminants import HeadRecipe
from leafsight.experiments.new_places.features import Extractor
from leafsight.experiments.new_places.folds import Fold, Folds, fit_blend
from leafsight.experiments.new_places.thresholds import (
    NewPlaceScores,
    Prediction,
    fit_on_new_places,
    judged,
    score_new_places,
)
from leafsight.export.calibration import quality_thresholds
from leafsight.export.graph import JoinedGraph, photo_quality
from leafsight.export.int8 import compact_file_bytes
from leafsight.export.onnx_file import model_file_bytes, with_memory
from leafsight.networks.joined import Blend
from leafsight.support.files import check_writable, is_occupied, write_atomically
from leafsight.support.iteration import grouped
from leafsight.support.progress import say
from leafsight.support.text import csv_line, percent, printable, text_table
from leafsight.taxonomy.labels import is_other
from leafsight.training.hardware import describe_hardware, keep_freed_memory, start_accelerator
from leafsight.training.inputs.corpus import Corpus, TrainingData, split_corpus, without_seen
from leafsight.training.recipes import RECIPES
from leafsight.training.run_folder import Provenance

LEFT_OUT = "left-out"
_MODES = {"crop given": True, "no crop given": False}
_PHOTOS_COMPARED = 8


@dataclass(frozen=True)
class Results:
    """By mode, then for all sources together and for each."""

    overall: dict[str, NewPlaceScores]
    by_source: dict[str, dict[str, NewPlaceScores]]
    thresholds: Thresholds


def prepare_folds(
    data: TrainingData,
    backbones: Sequence[str],
    stand_ins: Sequence[str],
    cache: Path,
    device: torch.device,
) -> tuple[Folds, Provenance]:
    own, spare = ([Extractor(name, data) for name in names] for names in (backbones, stand_ins))
    inherited = Provenance()
    for extractor in own:
        inherited |= extractor.provenance
    recipe = RECIPES["probe"].at_size(max(extractor.backbone.size for extractor in own))
    corpus = without_seen(split_corpus(data, recipe, 0, cache), inherited.seen)
    keep_freed_memory()
    credits = credits_for(example.source for example in corpus.examples)
    return Folds(corpus, own, spare, cache, device), Provenance(corpus.seen(), credits) | inherited


def leave_sources_out(
    data: TrainingData,
    out: Path,
    backbones: Sequence[str],
    stand_ins: Sequence[str] = (),
    *,
    closer_look: bool = True,
    device: str | None = None,
    cache_folder: Path | None = None,
) -> Results:
    """Writes model.onnx, scores.json and predictions.csv. Called again, it goes on."""
    if is_occupied(out):
        raise UsageError(f"{out} is in use. Choose another --out.")
    check_writable(out / "model.onnx")
    accelerator, cache = start_accelerator(device), cache_folder or out / ".decoded"
    folds, provenance = prepare_folds(data, backbones, stand_ins, cache, accelerator.device)
    corpus, recipe = folds.corpus, HeadRecipe()
    say(f"Leaving out {len(folds.blind_to)} sources in turn.")
    left_out, opinions = folds.left_out(recipe), folds.opinions(recipe)
    at_home = {split: folds.at_home(opinions, split) for split in ORDER[1:] if corpus.part(split)}
    blend = fit_blend(left_out, at_home["val"], corpus.labels)
    predictions = [p for fold in left_out for p in predictions_of(fold, blend, corpus)]
    home = {split: predictions_of(fold, blend, corpus) for split, fold in at_home.items()}
    say("Fitting the thresholds.")
    quality = quality_thresholds([prediction.reading for prediction in home["val"]])
    thresholds = replace(fit_on_new_places(predictions, quality), closer_look=closer_look)
    results = _results(predictions, thresholds)

    graph = JoinedGraph([e.backbone for e in folds.backbones], opinions, blend)
    seen, seen_codes = provenance.seen.pack()
    info = ModelInfo(
        labels=corpus.labels,
        framing=corpus.cache.framing,
        thresholds=thresholds,
        origin=Origin(
            data=printable(data.path.resolve().name),
            network=" + ".join(extractor.network_name for extractor in folds.backbones),
            parameters=sum(parameter.numel() for parameter in graph.parameters()),
            recipe="holdout",
            epochs=1,
            seed=0,
            hardware=describe_hardware(accelerator),
        ),
        scores=_brief_scores(results.overall["no crop given"], home, corpus.labels, thresholds),
        crop_sources=crop_sources(corpus.part("train")),
        credits=provenance.credits,
        seen=seen,
        seen_codes=seen_codes,
    )
    compared = corpus.pixels(corpus.part("val")[:_PHOTOS_COMPARED])
    content = compact_file_bytes(model_file_bytes(graph, info, compared), info)
    content = with_memory(content, corpus.part("val"), corpus.batches)
    write_atomically(out / "scores.json", json.dumps(asdict(results), indent=2) + "\n")
    write_atomically(out / "predictions.csv", _predictions_csv(predictions, thresholds))
    write_atomically(out / "model.onnx", content)
    shutil.rmtree(out / ".decoded", ignore_errors=True)
    return results


@torch.no_grad()
def predictions_of(fold: Fold, blend: Blend, corpus: Corpus) -> list[Prediction]:
    labels = tuple(label for label, known in zip(corpus.labels, fold.known, strict=True) if known)
    probabilities = fold.probabilities(blend)
    sickness = blend.sickness_of(fold.sickness)
    kinds = {name: Prediction.kind_of(name, labels) for name in {e.label for e in fold.examples}}
    rows = zip(
        fold.examples,
        probabilities[:, fold.known].numpy(),
        fold.novelty.tolist(),
        *(measure.tolist() for measure in _quality(corpus, fold.examples)),
        sickness.tolist(),
        strict=True,
    )
    return [
        Prediction(e, Reading(shares, novelty, light, sharp, sickness=sick), labels, kinds[e.label])
        for e, shares, novelty, light, sharp, sick in rows
    ]


def results_text(results: Results) -> str:
    def shown(name: str, value: float | None) -> str:
        if name in ("known_photos", "shortlist_length") and value is not None:
            return f"{round(value, 1):,}"
        return percent(value)

    overall = [("on sources left out", *results.overall)]
    for name in vars(results.overall["crop given"]):
        values = (getattr(scores, name) for scores in results.overall.values())
        overall.append((name.replace("_", " "), *(shown(name, value) for value in values)))
    columns = "known_photos top_1 answered right_among_answered health_told health_right".split()
    by_source = [("source, crop given", *(name.replace("_", " ") for name in columns))]
    for source, scores in results.by_source["crop given"].items():
        by_source.append((source, *(shown(name, getattr(scores, name)) for name in columns)))
    return f"{text_table(overall)}\n\n{text_table(by_source)}"


def _quality(corpus: Corpus, examples: Sequence[Example]) -> list[Tensor]:
    rows = [photo_quality(torch.from_numpy(pixels)) for pixels in corpus.batches(examples)]
    return [torch.cat(column) for column in zip(*rows, strict=True)]


def _results(predictions: list[Prediction], thresholds: Thresholds) -> Results:
    modes = {mode: judged(predictions, thresholds, given) for mode, given in _MODES.items()}
    parts = {m: grouped(pairs, lambda pair: pair[0].example.source) for m, pairs in modes.items()}
    return Results(
        {mode: score_new_places(pairs) for mode, pairs in modes.items()},
        {m: {name: score_new_places(part) for name, part in parts[m].items()} for m in modes},
        thresholds,
    )


def _brief_scores(
    away: NewPlaceScores,
    home: dict[Split, list[Prediction]],
    labels: list[str],
    thresholds: Thresholds,
) -> dict[str, Score]:
    scores = {
        LEFT_OUT: Score(
            away.known_photos, away.top_1 or 0.0, away.answered or 0.0, away.right_among_answered
        )
    }
    judge, conditions = Judge(labels, thresholds, None), [x for x in labels if not is_other(x)]
    for split, predictions in home.items():
        outcomes = [Outcome(p.example, judge.verdict(p.reading)) for p in predictions]
        scores[split] = brief(score(outcomes, conditions, split))
    return {name: one for name, one in scores.items() if one.photos}


def _predictions_csv(predictions: list[Prediction], thresholds: Thresholds) -> str:
    header = "path source label kind predicted confidence status health crop".split()
    rows = (
        (
            str(p.example.path),
            p.example.source,
            p.example.label,
            p.kind,
            r.label,
            r.confidence,
            r.status,
            r.health,
            r.crop,
        )
        for p, r in judged(predictions, thresholds, crop_given=False)
    )
    return csv_line(header) + "".join(map(csv_line, rows))
