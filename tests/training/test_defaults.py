import json
import shutil
from types import SimpleNamespace

import drawn
import numpy as np
import pytest
import torch

import leafsight
from leafsight.datasets.identity import fingerprint
from leafsight.datasets.reading import read_examples
from leafsight.errors import UsageError
from leafsight.training import bundled_weights
from leafsight.training.pipeline import train
from leafsight.training.settings import Options, resolve_settings, with_scorable_start


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (Options(), ("mobilenet-plain", "bundled", "transfer")),
        (Options(weights="imagenet"), ("mobilenet-plain", "imagenet", "transfer")),
        (Options(recipe="crops"), ("mobilenet-plain", "imagenet", "crops")),
        (Options(recipe="crops-polish"), ("mobilenet-plain", "bundled", "crops-polish")),
        (Options(weights="none"), ("model-lite", "none", "scratch")),
        (Options(recipe="model-lite-paper"), ("model-lite", "none", "model-lite-paper")),
        (Options("mobilenet-v2"), ("mobilenet-v2", "imagenet", "finetune")),
    ],
)
def test_what_the_options_resolve_to(toy_data, options, expected):
    settings = resolve_settings(toy_data, options)
    assert (settings.network, settings.weights, settings.recipe.name) == expected


def test_photos_that_the_bundled_model_learned_call_for_imagenet(toy_data, monkeypatch):
    usual, examples = resolve_settings(toy_data, Options()), read_examples(toy_data)
    assert with_scorable_start(usual, examples).weights == "bundled"
    learned = frozenset(fingerprint(path)[:5] for path in toy_data.glob("*/1.png"))
    monkeypatch.setattr(bundled_weights, "learned_photos", lambda: learned)
    assert with_scorable_start(usual, examples).weights == "imagenet"


def test_the_bundled_weights_fit_one_network(toy_data):
    with pytest.raises(UsageError, match="not of model-lite"):
        resolve_settings(toy_data, Options("model-lite", weights="bundled"))


def test_the_bundled_weights_are_the_bundled_models():
    model = leafsight.load()
    pixels = np.stack([drawn.lab_leaf(seed, model.info.framing.size) for seed in range(2)])
    logits = bundled_weights.bundled_network()(torch.from_numpy(pixels)).detach().numpy()
    for own, reading in zip(logits, map(model.read, pixels), strict=True):
        assert np.corrcoef(own, np.log(reading.probabilities))[0, 1] > 0.9999


@pytest.mark.parametrize("options", [Options(epochs=8, size=96), Options(recipe="probe", size=96)])
def test_a_few_unbalanced_photos_give_a_good_model_offline(tmp_path, options):
    for label, count in zip(drawn.SPOT_COLOURS, (30, 12, 8), strict=True):
        for seed in range(count):
            drawn.save(drawn.leaf(label, seed), tmp_path / "data" / label / f"{seed}.png")
    run = train(tmp_path / "data", tmp_path / "run", options, export=False)
    assert json.loads(run.scores_file.read_text())["macro_recall"] == 1


def test_a_full_disk_is_named(cli, toy_data, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    call = cli("train", toy_data, "--out", tmp_path / "run")
    assert (call.status, "the disk has less" in call.err) == (1, True)
    assert not (tmp_path / "run").exists()


def test_the_data_is_read_once(cli, tmp_path):
    drawn.save(drawn.leaf(), tmp_path / "data/rust/1.png")
    drawn.save(drawn.leaf(), tmp_path / "data/loose.png")
    assert cli("train", tmp_path / "data", "--out", tmp_path / "run").err.count("Left out 1") == 1
