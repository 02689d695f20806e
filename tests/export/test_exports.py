import importlib.util
import json
import subprocess
import sys
from dataclasses import replace

import drawn
import manual
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import leafsight
from leafsight.datasets.reading import read_examples
from leafsight.export import int8
from leafsight.export.conversion import run_trial
from leafsight.export.int8 import _smoothed_steps

HAS_LITERT = importlib.util.find_spec("litert_torch") is not None


def test_int8_is_tried_on_the_runs_validation_photos(cli, trained_run, model, drawn_data, tmp_path):
    file = tmp_path / "small.onnx"
    call = cli("export", trained_run.path, "--to", "int8", "--out", file)
    assert (call.status, "36 validation photos" in call.out) == (0, True)
    assert file.stat().st_size < 100_000
    assert onnx.TensorProto.INT8 in {t.data_type for t in onnx.load(file).graph.initializer}
    photo = drawn.leaf(seed=900)
    small, whole = leafsight.load(file).diagnose(photo), model.diagnose(photo)
    assert (small.label, small.confidence) == (
        whole.label,
        pytest.approx(whole.confidence, abs=0.02),
    )
    assert "no record" in cli("evaluate", drawn_data, "--model", file).err
    assert cli("export", trained_run.path, "--to", "int8", "--out", file).status == 2


def test_an_export_that_loses_accuracy_is_not_written(cli, trained_run, tmp_path, monkeypatch):
    monkeypatch.setattr(int8, "_STEPS", 0.6)
    call = cli("export", trained_run.path, "--to", "int8", "--out", tmp_path / "small.onnx")
    assert (call.status, "loses more than 1 point" in call.err) == (1, True)
    assert not list(tmp_path.iterdir())


def test_a_trial_counts_what_changed(model, toy_data):
    def rolled(pixels):
        reading = model.read(pixels)
        return replace(reading, probabilities=np.roll(reading.probabilities, 1))

    examples = read_examples(toy_data)
    same, other = run_trial(model, model.read, examples), run_trial(model, rolled, examples)
    assert (same.points_lost, same.same_verdict, other.same_verdict) == (0, 1, 0)
    assert other.points_lost > 80


def test_without_photos_there_is_no_export(cli, tmp_path):
    call = cli("export", "lite20", "--to", "int8", "--out", tmp_path / "small.onnx")
    assert (call.status, "--data" in call.err) == (2, True)


def test_litert_names_its_extra(cli, trained_run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "litert_torch", None)
    call = cli("export", trained_run.path, "--to", "litert", "--out", tmp_path / "m.tflite")
    assert (call.status, 'pip install "leafsight[litert]"' in call.err) == (1, True)


@pytest.mark.skipif(not HAS_LITERT, reason="needs the litert extra")
def test_litert_runs_as_the_manual_shows(trained_run, model, tmp_path):
    export = [
        "-m",
        "leafsight",
        "export",
        trained_run.path,
        "--to",
        "litert",
        "--out",
        "model.tflite",
    ]
    done = subprocess.run([sys.executable, *export], cwd=tmp_path, capture_output=True, text=True)
    assert "Same label and status on 100.0%" in done.stdout
    assert json.loads((tmp_path / "model.json").read_text())["labels"] == model.info.labels
    drawn.save(drawn.leaf(seed=900), tmp_path / "leaf.jpg", "JPEG")
    [example] = [code for code in manual.blocks("phones.md", "python") if "litert" in code]
    assert "apple___rust" in subprocess.check_output(
        [sys.executable, "-c", example], cwd=tmp_path, text=True
    )


@given(st.integers(0, 1000))
def test_8_bit_products_survive_a_loud_channel_and_fit_in_16_bit_sums(seed):
    rng = np.random.default_rng(seed)
    inputs, weights = rng.normal(size=(50, 64)), rng.normal(size=(64, 8))
    inputs[0, 7] = 100
    steps, shrink, scales = _smoothed_steps(weights, np.abs(inputs).max(0))

    def error(x, w):
        level = np.abs(x).max() / 127
        return ((x / level).round() @ w * level - inputs @ weights)[1:].std()

    assert error(inputs * shrink, steps * scales) < error(inputs, weights) / 3
    assert 255 * np.abs(steps.astype(int).reshape(32, 2, 8).sum(1)).max() < 2**15
