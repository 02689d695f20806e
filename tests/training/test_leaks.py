import json
from dataclasses import replace
from pathlib import Path

import drawn
import pytest
from PIL import Image, ImageOps

from leafsight.datasets.examples import ORDER, in_split
from leafsight.datasets.identity import identify
from leafsight.datasets.sources import SOURCES
from leafsight.training.inputs.corpus import TrainingData, split_corpus
from leafsight.training.pipeline import train
from leafsight.training.recipes import RECIPES
from leafsight.training.settings import Options

RECIPE = RECIPES["scratch"].at_size(64)
TOY = Options("model-lite", epochs=1, size=64)


def leaves(folder, seeds, mirrored=False):
    for offset, label in enumerate("ab"):
        for seed in seeds:
            leaf = drawn.lab_leaf(2 * seed + offset)
            leaf = ImageOps.mirror(leaf).resize((140, 140)) if mirrored else leaf
            drawn.save(leaf, folder / label / f"{seed}{'-copy' * mirrored}.png")


def test_near_copies_stay_in_one_split(tmp_path):
    leaves(tmp_path / "data", range(12))
    leaves(tmp_path / "data", range(12), mirrored=True)
    corpus = split_corpus(TrainingData(tmp_path / "data"), RECIPE, 0, tmp_path / "cache")
    sides = {(e.label, e.path.stem.removesuffix("-copy"), e.split) for e in corpus.examples}
    assert (len(corpus.examples), len(sides)) == (48, 24)
    assert {split for *_, split in sides} == {"train", "val", "test"}


@pytest.fixture
def leaky(tmp_path):
    for split, seeds in (("train", range(5)), ("val", (5, 6)), ("test", (7,))):
        leaves(tmp_path / "data" / split, seeds)
    leaves(tmp_path / "data/test", (0, 1), mirrored=True)
    return tmp_path / "data"


def test_a_leaky_split_is_scored_without_its_leaks_by_train_and_evaluate(cli, leaky, tmp_path):
    call = cli("train", leaky, "--out", tmp_path / "run", "--epochs", 1, "--size", 64)
    assert "Left 4 photos out of the scores" in call.err
    assert json.loads((tmp_path / "run/scores.json").read_text())["photos"] == 2
    [scores] = cli("evaluate", leaky, "--model", tmp_path / "run", "--format", "json").json_lines()
    assert (scores["photos"], scores["left_out_as_seen"]) == (2, 4)


def resaved(photos, folder):
    for number, photo in enumerate(photos):
        with Image.open(photo) as image:
            side = (150, 640)[number % 2]
            drawn.save(
                image.resize((side, side)), folder / photo.parent.name / f"{number}.jpg", "JPEG"
            )


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A run on a source with a credit, whose photos have since moved."""
    folder = tmp_path_factory.mktemp("first")
    leaves(folder / "data", range(12))
    (folder / "data/TERMS.txt").write_text(SOURCES["plantdoc"].credit)
    run = train(folder / "data", folder / "run", TOY)
    (folder / "data").rename(folder / "moved")
    parts = {
        s: [folder / "moved" / Path(*e.path.parts[-2:]) for e in in_split(run.read_split(), s)]
        for s in ORDER
    }
    return run, parts


def test_resaved_photos_are_known_again_and_new_ones_are_not(cli, first, tmp_path):
    run, parts = first
    resaved(parts["train"] + parts["val"], tmp_path / "data")
    leaves(tmp_path / "data", range(100, 130))
    [scores] = cli(
        "evaluate", tmp_path / "data", "--model", run.path, "--format", "json"
    ).json_lines()
    assert (scores["photos"], scores["left_out_as_seen"]) == (60, 20)


@pytest.mark.parametrize("option", ["weights", "teacher"])
def test_seen_photos_and_credits_are_inherited(cli, first, tmp_path, option):
    run, parts = first
    leaves(tmp_path / "data/train", range(100, 105))
    leaves(tmp_path / "data/val", range(105, 107))
    leaves(tmp_path / "data/test", range(107, 109))
    resaved(parts["train"][:3] + parts["val"][:1], tmp_path / "data/test")
    options = replace(TOY, **{option: str(run.path)})
    second = train(tmp_path / "data", tmp_path / "second", options, export=False)
    assert json.loads(second.scores_file.read_text())["photos"] == 4
    provenance = second.read_checkpoint().provenance
    assert provenance.credits == [SOURCES["plantdoc"].credit]
    for split, paths in parts.items():
        assert set(provenance.seen.splits_of(identify(paths))) == {split}
