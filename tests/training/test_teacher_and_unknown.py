import json
import shutil

import drawn
import numpy as np
import pytest
import torch
from PIL import Image

from leafsight.datasets.reading import read_examples
from leafsight.errors import UsageError
from leafsight.training import objective as teaching
from leafsight.training.inputs.corpus import prepare_corpus
from leafsight.training.pipeline import train
from leafsight.training.recipes import RECIPES
from leafsight.training.settings import Options

RECIPE, CPU = RECIPES["scratch"].at_size(64), torch.device("cpu")


@pytest.fixture
def partly_shared(tmp_path):
    """The new name sorts last, so each shared label has another place than the teacher's."""
    names = {"apple___healthy": "pear___healthy"}
    return drawn.class_folders(tmp_path / "data", 6, first_seed=700, names=names)


def test_it_teaches_shared_labels_by_name_and_is_asked_once(
    trained_run, partly_shared, tmp_path, monkeypatch
):
    corpus = prepare_corpus(
        partly_shared, read_examples(partly_shared), RECIPE, 0, tmp_path / "cache"
    )
    teaching.Teacher(trained_run, corpus, tmp_path / "cache", CPU)
    monkeypatch.delattr(teaching, "_logits")
    batch = corpus.part("train")
    lesson = teaching.Teacher(trained_run, corpus, tmp_path / "cache", CPU).lesson(batch)
    answers = [corpus.labels[lesson.columns[best]] for best in lesson.logits.argmax(1)]
    assert answers == [example.label for example in batch if example.label.startswith("apple")]

    student = torch.zeros(len(batch), 3, requires_grad=True)
    lesson.loss(student).backward()
    assert student.grad.abs().sum(1).nonzero().flatten().tolist() == lesson.rows
    assert not student.grad[:, corpus.labels.index("pear___healthy")].any()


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
    learned = trained_run.learned_photos()
    corpus = prepare_corpus(
        drawn_data, read_examples(drawn_data), RECIPE, 5, tmp_path, unscorable=learned
    )
    held_out = corpus.part("val") + corpus.part("test")
    assert 0 < len(held_out) < 72
    assert not {corpus.fingerprints[example.path] for example in held_out} & learned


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
