import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import drawn
import pytest
import torch

import leafsight
from leafsight.datasets.reading import read_examples
from leafsight.errors import DataError, TrainingError
from leafsight.training.inputs import cache
from leafsight.training.pipeline import train
from leafsight.training.run_folder import RunFolder
from leafsight.training.settings import Options

TOY = Options("model-lite", epochs=1, size=64)


def test_a_run_folder_holds_all_that_it_should(trained_run):
    names = {file.name for file in trained_run.path.iterdir()} - {".lock"}
    assert names == {
        *("settings.json", "split.csv", "metrics.csv", "curves.png", "checkpoint.pt"),
        *("scores.json", "predictions.csv", "confusion.png", "report.html", "model.onnx"),
    }
    assert [row.epoch for row in trained_run.read_metrics()] == list(range(1, 21))
    assert json.loads(trained_run.scores_file.read_text())["accuracy"] > 0.9
    assert [e.split for e in read_examples(trained_run.split_file)].count("test") == 36


@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_resumes_to_the_very_same_weights(toy_data, tmp_path, stop):
    stopped, options = RunFolder(tmp_path / "stopped"), Options("model-lite", epochs=8, size=64)
    command = ["train", toy_data, "--out", stopped.path, "--epochs", "8", "--size", "64"]
    command += ["--network", "model-lite"]
    with subprocess.Popen(
        [sys.executable, "-m", "leafsight", *command],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not stopped.metrics_file.exists():
            time.sleep(0.01)
        process.send_signal(getattr(signal, stop))
        assert b"Traceback" not in process.communicate()[1]
    assert 1 <= len(stopped.read_checkpoint().history) < 8
    train(toy_data, stopped.path, Options(), resume=True, export=False)
    whole = train(toy_data, tmp_path / "whole", options, export=False)
    weights = (run.read_checkpoint().weights for run in (stopped, whole))
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert len(stopped.read_metrics()) == 8


def test_two_processes_share_the_work_resume_and_count_each_photo_once(drawn_data, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"--master-addr 127.0.0.1 --master-port {free.getsockname()[1]}"
    launcher = f"torch.distributed.run --nproc-per-node 2 {address}"
    command = ["train", drawn_data, "--out", tmp_path, "--epochs", "5", "--size", "64"]
    command += ["--network", "model-lite"]
    launch = [sys.executable, "-m", *launcher.split(), "-m", "leafsight", *command]
    with subprocess.Popen(launch, stderr=subprocess.PIPE, text=True) as first:
        assert any(line.startswith("Epoch 2:") for line in first.stderr)
        first.terminate()
    done = subprocess.run([*launch, "--resume"], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert (done.stderr.count("Going on after"), done.stderr.count("Epoch 5:")) == (1, 1)
    run = RunFolder(tmp_path)
    assert run.read_checkpoint().hardware.startswith("2 ×")
    stored = leafsight.load(tmp_path).info.scores["val"]
    assert run.read_checkpoint().best_epoch().val_accuracy == pytest.approx(stored.accuracy)


def test_nothing_is_overwritten(cli, trained_run, drawn_data, tmp_path):
    before = trained_run.model_file.read_bytes()
    call = cli("train", drawn_data, "--out", trained_run.path)
    assert (call.status, "--resume" in call.err) == (2, True)
    call = cli("train", drawn_data, "--out", trained_run.path, "--resume", "--epochs", 3)
    assert (call.status, "started with --epochs 20" in call.err) == (2, True)
    assert cli("train", drawn_data, "--out", trained_run.path, "--resume").status == 0
    assert trained_run.model_file.read_bytes() == before
    (tmp_path / "metrics.csv").write_text("mine")
    assert cli("train", drawn_data, "--out", tmp_path).status == 2
    assert (tmp_path / "metrics.csv").read_text() == "mine"


def test_a_run_does_not_resume_on_changed_photos(toy_data, tmp_path):
    data = shutil.copytree(toy_data, tmp_path / "data")
    train(data, tmp_path / "run", TOY, export=False)
    drawn.save(drawn.scene(), data / "apple___rust/0.png")
    with pytest.raises(DataError, match="not those that this run was started on"):
        train(data, tmp_path / "run", TOY, resume=True)


def test_a_run_inside_its_own_data_is_no_class(toy_data, tmp_path):
    data = shutil.copytree(toy_data, tmp_path / "data")
    train(data, data / "run", TOY, export=False)
    assert {example.label for example in read_examples(data)} == set(drawn.SPOT_COLOURS)


def test_a_few_photos_and_epochs_give_a_model_that_works(tmp_path):
    data = drawn.class_folders(tmp_path / "data", 20)
    run = train(data, tmp_path / "run", Options("model-lite", epochs=8, size=64), export=False)
    assert json.loads(run.scores_file.read_text())["accuracy"] > 0.75


def test_numbered_classes_a_missing_class_and_a_broken_photo_shift_nothing(tmp_path, capsys):
    names = dict(zip(drawn.SPOT_COLOURS, ("1", "2", "10"), strict=True))
    drawn.class_folders(tmp_path / "data/train", 50, names=names)
    drawn.class_folders(tmp_path / "data/test", 4, first_seed=100, names=names)
    shutil.rmtree(tmp_path / "data/test/1")
    (tmp_path / "data/train/2/broken.jpg").touch()
    run = train(
        tmp_path / "data", tmp_path / "run", Options("model-lite", epochs=20, size=64), export=False
    )
    with run.predictions_file.open() as file:
        pairs = [(row["label"], row["predicted"]) for row in csv.DictReader(file)]
    assert sorted(pairs) == [("10", "10")] * 4 + [("2", "2")] * 4
    assert "broken.jpg as unreadable" in capsys.readouterr().err


def test_a_full_disk_is_named_and_leaves_nothing(toy_data, tmp_path, monkeypatch):
    full = shutil.disk_usage(tmp_path)._replace(free=10)
    monkeypatch.setattr(cache.shutil, "disk_usage", lambda _: full)
    with pytest.raises(TrainingError, match="disk has less"):
        train(toy_data, tmp_path / "run", TOY)
    assert not (tmp_path / "run").exists()


def test_one_class_is_refused(cli, tmp_path):
    drawn.save(drawn.leaf(), tmp_path / "data/rust/1.png")
    call = cli("train", tmp_path / "data", "--out", tmp_path / "run")
    assert (call.status, "two classes" in call.err) == (1, True)


def test_a_run_does_not_resume_with_a_photo_more_or_another_label(toy_data, tmp_path):
    data = shutil.copytree(toy_data, tmp_path / "data")
    train(data, tmp_path / "run", TOY, export=False)
    new = drawn.save(drawn.scene(), data / "apple___rust/new.png")
    with pytest.raises(DataError, match="not those that this run was started on"):
        train(data, tmp_path / "run", TOY, resume=True)
    new.unlink()
    (data / "apple___rust").rename(data / "apple___blight")
    with pytest.raises(DataError, match="not those that this run was started on"):
        train(data, tmp_path / "run", TOY, resume=True)


def test_a_file_that_is_open_elsewhere_does_not_end_a_run(toy_data, tmp_path, monkeypatch, capsys):
    def replace_unless_open(path, target):
        if target.name == "metrics.csv" and target.exists():
            raise PermissionError(13, "Access is denied")
        os.replace(path, target)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    run = train(toy_data, tmp_path / "run", Options("model-lite", epochs=3, size=64), export=False)
    assert (len(run.read_checkpoint().history), run.scores_file.exists()) == (3, True)
    assert "metrics.csv was not updated" in capsys.readouterr().err


def test_a_device_that_is_not_there_is_named(cli, toy_data, tmp_path):
    call = cli("train", toy_data, "--out", tmp_path / "run", "--device", "cuda:99")
    assert (call.status, "Choose from: cpu" in call.err) == (2, True)
