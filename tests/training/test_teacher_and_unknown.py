import json
import shutil
from unittest.mock import Mock

import drawn
import numpy as np
import pytest
import torch
from PIL import Image

from leafsight.datasets.examples import in_split
from leafsight.errors import UsageError
from leafsight.training.inputs.corpus import TrainingData, split_corpus, without_seen
from leafsight.training.objective import Distillation
from leafsight.training.pipeline import train
from leafsight.training.recipes import RECIPES
from leafsight.training.run_folder import RunFolder
from leafsight.training.settings import Options
from leafsight.training.starting_weights import EarlierRun, parse_teacher

RECIPE, CPU = RECIPES["scratch"].at_size(64), torch.device("cpu")


@pytest.fixture
def partly_shared(tmp_path):
    """The new name sorts last, so each shared label has another place than the teacher's."""
    names = {"apple___healthy": "pear___healthy"}
    return drawn.class_folders(tmp_path / "data", 6, first_seed=700, names=names)


def test_it_teaches_shared_labels_by_name(trained_run, partly_shared, tmp_path):
    corpus = split_corpus(TrainingData(partly_shared), RECIPE, 0, tmp_path / "cache")
    distillation = Distillation.ask(EarlierRun(trained_run.path), corpus, CPU)
    batch, rows = corpus.part("train"), distillation.soft_targets.sum(1).nonzero().flatten()
    best = distillation.columns[distillation.soft_targets[rows].argmax(1)]
    answers = [corpus.labels[column] for column in best]
    assert answers == [example.label for example in batch if example.label.startswith("apple")]

    student = torch.zeros(len(batch), 3, requires_grad=True)
    distillation(student, torch.arange(len(batch))).backward()
    assert student.grad.abs().sum(1).nonzero().flatten().tolist() == rows.tolist()
    assert not student.grad[:, corpus.labels.index("pear___healthy")].any()


def test_the_teacher_is_asked_once(trained_run, partly_shared, tmp_path, monkeypatch):
    teacher = shutil.copytree(trained_run.path, tmp_path / "teacher")
    options = Options("model-lite", epochs=2, size=64, teacher=str(teacher))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RunFolder, "write_history", Mock(side_effect=KeyboardInterrupt))
        train(partly_shared, tmp_path / "run", options)
    shutil.rmtree(teacher)
    run = train(partly_shared, tmp_path / "run", options, resume=True, export=False)
    assert len(run.read_metrics()) == 2


def test_a_bundled_model_teaches_under_a_public_sets_names(tmp_path):
    theirs = ("Apple leaf", "Apple rust leaf", "Apple___Apple_scab")
    data = drawn.class_folders(
        tmp_path / "data", 4, 700, dict(zip(drawn.SPOT_COLOURS, theirs, strict=True))
    )
    corpus = split_corpus(TrainingData(data), RECIPE, 0, tmp_path / "cache")
    distillation = Distillation.ask(parse_teacher("lite20"), corpus, CPU)
    torch.testing.assert_close(distillation.soft_targets.sum(1), torch.ones(6))
    assert distillation.columns.tolist() == [0, 1, 2]
    with pytest.raises(UsageError, match="neither a run nor a bundled model"):
        parse_teacher("lite21")


def test_a_teacher_changes_what_is_learned(trained_run, partly_shared, tmp_path):
    runs = [
        train(
            partly_shared,
            tmp_path / str(i),
            Options("model-lite", epochs=2, size=64, teacher=t),
            export=False,
        )
        for i, t in enumerate((None, str(trained_run.path)))
    ]
    alone, taught = (run.read_checkpoint().weights["body.classifier.weight"] for run in runs)
    assert not torch.allclose(alone, taught)


def test_the_student_is_not_scored_on_what_the_teacher_learned(trained_run, drawn_data, tmp_path):
    corpus = split_corpus(TrainingData(drawn_data), RECIPE, 5, tmp_path)
    corpus = without_seen(corpus, trained_run.read_checkpoint().provenance.seen)
    held_out = corpus.part("val") + corpus.part("test")
    assert 0 < len(held_out) < 72
    learned = in_split(trained_run.read_split(), "train")
    assert not {example.path for example in held_out} & {example.path for example in learned}


def test_a_teacher_of_other_labels_is_refused(trained_run, tmp_path):
    data = drawn.class_folders(tmp_path / "data", 4, 800, {k: k[8:] for k in drawn.SPOT_COLOURS})
    with pytest.raises(UsageError, match="fewer than two labels"):
        train(data, tmp_path / "run", Options(teacher=str(trained_run.path)))
    assert not (tmp_path / "run").exists()


def test_unknown_photos_are_learned_and_never_diagnosed(drawn_data, tmp_path):
    rng = np.random.default_rng(0)
    for number in range(60):
        patches = Image.fromarray(rng.integers(0, 255, (6, 6, 3), np.uint8))
        drawn.save(patches.resize((96, 96), Image.Resampling.NEAREST), tmp_path / f"u/{number}.png")
    data = shutil.copytree(drawn_data, tmp_path / "data/train").parent  # Split, unlike the unknown.
    options = Options("model-lite", epochs=10, size=64, unknown=str(tmp_path / "u"))
    run = train(data, tmp_path / "run", options, export=False)
    scores = json.loads(run.scores_file.read_text())
    assert scores["unknown_labels"]["other___unknown"]["share_answered"] == 0
    assert scores["split"] == "val"
    assert scores["share_answered"] > 0.5
    assert list(scores["per_class"]) == list(drawn.SPOT_COLOURS)
