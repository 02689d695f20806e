import json
import shutil

import drawn
import pytest
from PIL import Image


@pytest.fixture
def evaluate(cli, trained_run):
    return lambda *arguments: cli("evaluate", *arguments, "--model", trained_run.model_file)


def test_the_training_folder_gives_the_runs_own_test_score(evaluate, trained_run, drawn_data):
    stored = json.loads(trained_run.scores_file.read_text())
    for data in (drawn_data, trained_run.split_file):
        [scores] = evaluate(data, "--format", "json").json_lines()
        assert scores["photos"] == 36
        assert scores["confusion"] == stored["confusion"]
    for split, photos in (("train", 168), ("valid", 36), ("all", 240)):
        [scores] = evaluate(drawn_data, "--split", split, "--format", "json").json_lines()
        assert scores["photos"] == photos


def test_a_training_photo_copied_into_a_test_split_is_left_out(evaluate, drawn_data, tmp_path):
    shutil.copytree(drawn_data, tmp_path / "test")
    [scores] = evaluate(tmp_path, "--format", "json").json_lines()
    assert (scores["photos"], scores["left_out_as_seen"]) == (36, 204)


def test_labels_are_matched_by_name(evaluate, tmp_path):
    names = {"apple___healthy": "aaa $x^$ <b>", "apple___scab": "Apple___Scab"}
    data = drawn.class_folders(tmp_path / "new", 3, first_seed=300, names=names)
    (data / "apple___rust/cut.jpg").write_bytes(b"\xff\xd8")
    files = tmp_path / "report.html", tmp_path / "confusion.png"
    call = evaluate(data, "--format", "json", "--report", files[0], "--confusion", files[1])
    [scores] = call.json_lines()
    assert (call.status, scores["accuracy"], scores["macro_recall"]) == (1, 1, 1)
    assert list(scores["per_class"]) == ["apple___rust", "apple___scab"]
    assert scores["unknown_labels"]["aaa $x^$ <b>"]["photos"] == 3
    assert "cut.jpg is unreadable" in call.err
    assert "aaa $x^$ &lt;b&gt;" in files[0].read_text(encoding="utf-8")
    with Image.open(files[1]) as picture:
        assert picture.format == "PNG"


def test_the_table_has_the_interval_and_sources(evaluate, tmp_path):
    drawn.class_folders(tmp_path, 1, first_seed=400)
    rows = [f"{label}/400.png,{label},farm {i % 2}" for i, label in enumerate(drawn.SPOT_COLOURS)]
    (tmp_path / "list.csv").write_text("\n".join(["path,label,source", *rows]))
    table = evaluate(tmp_path / "list.csv").out
    assert "Top-1 100.00% (95% interval 43.9% to 100.0%) on 3 photos" in table
    assert "farm 0  2" in table


def test_data_of_other_labels_is_refused(evaluate, tmp_path):
    drawn.save(drawn.leaf(), tmp_path / "blast/1.png")
    call = evaluate(tmp_path)
    assert (call.status, "matched by name" in call.err) == (1, True)
