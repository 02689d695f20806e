"""Runs and models as earlier releases stored them. Their photos have since moved here."""

import json
import shutil
from pathlib import Path

import pytest

import leafsight
from leafsight.datasets.examples import in_split
from leafsight.training.pipeline import train
from leafsight.training.run_folder import RunFolder
from leafsight.training.settings import Options

HERE = Path(__file__).parent
PHOTOS = HERE / "photos"


@pytest.fixture(params=sorted(folder.name for folder in HERE.glob("run-format-*")))
def stored(request, tmp_path):
    return shutil.copytree(HERE / request.param, tmp_path / "stored")


def split_of(run):
    return [(e.path.parts[-2:], e.label, e.split) for e in run.read_split()]


def test_the_model_answers_as_it_did(stored):
    model = leafsight.load(stored / "finished")
    for was in map(json.loads, (stored / "answers.jsonl").read_text().splitlines()):
        now = model.diagnose(HERE / was["path"])
        assert (now.status, now.label) == (was["status"], was["label"])
        assert now.confidence == pytest.approx(was["confidence"], abs=0.01)


def test_the_model_still_knows_its_training_photos(cli, stored):
    call = cli("evaluate", PHOTOS, "--model", stored / "finished", "--format", "json")
    was = json.loads((stored / "finished/scores.json").read_text())
    assert call.json_lines()[0]["confusion"] == was["confusion"]


def test_the_run_resumes_with_its_own_split(stored):
    run = RunFolder(stored / "stopped")
    split, history = split_of(run), run.read_checkpoint().history
    train(PHOTOS, run.path, Options(), resume=True)
    assert split_of(run) == split
    assert run.read_checkpoint().history[: len(history)] == history
    assert len(history) < len(run.read_metrics()) == 12
    assert leafsight.load(run.path).info.scores["test"].accuracy > 0.8
    assert leafsight.load(run.path).info.seen == leafsight.load(stored / "finished").info.seen


@pytest.mark.parametrize(("state", "option"), [("finished", "teacher"), ("stopped", "weights")])
def test_the_run_starts_or_teaches_another_and_passes_on_what_it_saw(stored, state, option):
    earlier = RunFolder(stored / state)
    options = Options("model-lite", epochs=1, size=64, seed=3, **{option: str(earlier.path)})
    run = train(PHOTOS, stored / "next", options, export=False)
    learned = {e.path.parts[-2:] for e in in_split(earlier.read_split(), "train")}
    held_out = {e.path.parts[-2:] for e in run.read_split() if e.split != "train"}
    assert held_out and not held_out & learned


def test_a_runs_own_split_serves_as_its_data(toy_data, tmp_path):
    """The way on for a run whose data a later release reads otherwise."""
    run = train(toy_data, tmp_path, Options("model-lite", epochs=1, size=64), export=False)
    scores = run.scores_file.read_text()
    run.scores_file.unlink()
    train(run.split_file, run.path, Options(), resume=True, export=False)
    assert run.scores_file.read_text() == scores
