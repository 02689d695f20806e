import csv
import json
from pathlib import Path

import drawn
import numpy as np
import pytest
import torch

import leafsight
from leafsight.datasets.examples import Example
from leafsight.datasets.lists import write_csv_list
from leafsight.diagnosis.model_file import Thresholds
from leafsight.diagnosis.results import Reading
from leafsight.experiments.new_places.discriminants import HeadRecipe, SourceSums
from leafsight.experiments.new_places.thresholds import (
    Prediction,
    fit_on_new_places,
    judged,
    score_new_places,
)

HEALTHY, RUST, SCAB = drawn.SPOT_COLOURS
SITES = {"east": (HEALTHY, RUST), "north": (HEALTHY, RUST), "west": (HEALTHY, RUST, SCAB)}


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    folder, examples = tmp_path_factory.mktemp("sites"), []
    for number, (site, labels) in enumerate(SITES.items()):
        for label in labels:
            for seed in range(2000 + 100 * number, 2016 + 100 * number):
                path = drawn.save(drawn.leaf(label, seed), folder / site / label / f"{seed}.png")
                examples.append(Example(path, label, source=site))
    write_csv_list(folder / "list.csv", examples)
    return folder / "list.csv"


def test_each_site_is_predicted_without_it_and_the_model_answers(cli, sites, trained_run, tmp_path):
    command = ("holdout", sites, "--out", tmp_path / "out", "--backbone", trained_run.path)
    call = cli(*command, "--backbone", "lite20")
    assert call.status == 0, call.err
    with (tmp_path / "out/predictions.csv").open() as file:
        rows = list(csv.DictReader(file))
    scab = [row for row in rows if row["label"] == SCAB]
    assert {row["kind"] for row in scab} == {"unknown disease"}
    assert SCAB not in {row["predicted"] for row in scab}
    scores = json.loads((tmp_path / "out/scores.json").read_text())
    assert list(scores["by_source"]["crop given"]) == list(SITES)
    assert scores["overall"]["crop given"]["top_1"] > 0.9
    model = leafsight.load(tmp_path / "out")
    assert [model.diagnose(drawn.leaf(label, 9)).label for label in SITES["west"]] == model.labels
    assert model.info.evidence_for("apple") == "3 sources"
    assert any("PlantVillage" in credit for credit in model.info.credits)
    assert cli(*command).status == 2


def test_a_source_that_the_backbone_has_seen_is_not_left_out(
    cli, drawn_data, trained_run, tmp_path
):
    examples = [
        Example(path, path.parent.name, source=f"site {int(path.stem) % 2}")
        for path in sorted(drawn_data.glob("*/*.png"))
    ]
    write_csv_list(tmp_path / "list.csv", examples)
    options = ("--out", tmp_path / "out", "--backbone", trained_run.path)
    call = cli("holdout", tmp_path / "list.csv", *options)
    assert (call.status, "No source can be left out" in call.err) == (1, True)
    assert "column named source" in cli("holdout", drawn_data, *options).err


def test_a_fold_is_the_fit_on_the_other_sources_alone():
    torch.manual_seed(0)
    labels = list(drawn.SPOT_COLOURS)
    examples = [Example(Path(), labels[i % 3], source="abcd"[i % 4]) for i in range(240)]
    embeddings = torch.randn(240, 8) + torch.eye(8)[torch.arange(240) % 3]
    rest = [row for row, example in enumerate(examples) if example.source != "b"]
    fold = SourceSums(embeddings, examples, labels).fit(HeadRecipe(), without=["b"])
    alone = SourceSums(embeddings[rest], [examples[row] for row in rest], labels).fit(HeadRecipe())
    torch.testing.assert_close(fold.state_dict(), alone.state_dict())


def fitted(*groups):
    """Each group is (count, source, true label, the probability given to rust against scab)."""
    labels, predictions = tuple(drawn.SPOT_COLOURS), []
    for count, source, label, rust in groups:
        reading = Reading(np.array([0, rust, 1 - rust]), 1.0, 0.5, 0.5, sickness=1.0)
        example = Example(Path(), label, source=source)
        predictions += [Prediction(example, reading, labels, "known")] * count
    thresholds = fit_on_new_places(predictions, Thresholds(0, 0, 0, 0, 0))
    return thresholds, score_new_places(judged(predictions, thresholds, crop_given=False))


def test_a_large_easy_source_does_not_hide_a_small_ones_errors():
    thresholds, _ = fitted((900, "lab", RUST, 0.995), (25, "field", SCAB, 0.845))
    assert thresholds.confidence == 0.85


def test_one_source_that_is_sure_and_wrong_does_not_silence_the_model():
    good = [(100, f"site {number}", RUST, 0.9) for number in range(6)]
    _, scores = fitted(*good, (75, "noisy", RUST, 0.9995), (25, "noisy", SCAB, 0.9995))
    assert scores.answered == pytest.approx(1)


def test_the_shortlist_is_as_long_as_the_truth_needs():
    thresholds, scores = fitted((70, "a", RUST, 0.8), (30, "a", SCAB, 0.8))
    assert (thresholds.shortlist, scores.shortlist_holds) == (0.2, pytest.approx(1))
