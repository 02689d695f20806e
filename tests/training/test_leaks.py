import json

import drawn
import pytest
from PIL import ImageOps

from leafsight.datasets.reading import read_examples
from leafsight.training.inputs.corpus import prepare_corpus
from leafsight.training.pipeline import corpus_for, train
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
    corpus = prepare_corpus(
        tmp_path / "data", read_examples(tmp_path / "data"), RECIPE, 0, tmp_path / "cache"
    )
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


def test_a_run_of_the_first_format_keeps_its_split_and_resumes(leaky, tmp_path):
    run = train(leaky, tmp_path / "run", TOY, export=False, run_format=1)
    stored = json.loads(run.settings_file.read_text())
    first_fields = (
        "name optimizer learning_rate schedule batch_size epochs augmentation pretrained "
        "weight_decay label_smoothing framing balance held_out first_size"
    )
    stored["recipe"] = {name: stored["recipe"][name] for name in first_fields.split()}
    run.settings_file.write_text(json.dumps(stored))
    corpus = corpus_for(leaky, read_examples(leaky), run.read_settings(), tmp_path / "cache")
    assert len(corpus.part("test")) == 6
    run.scores_file.unlink()
    assert train(leaky, run.path, Options(), resume=True, export=False).scores_file.exists()
