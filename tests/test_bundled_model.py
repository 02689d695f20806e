import io
import json

import drawn
import pytest
from PIL import Image, ImageOps

import leafsight
from leafsight.datasets.examples import in_split
from leafsight.datasets.reading import read_examples
from leafsight.diagnosis.loading import model_bytes
from leafsight.taxonomy.conditions import describe
from leafsight.taxonomy.labels import crops_without_healthy


@pytest.fixture(scope="module")
def lite20():
    return leafsight.load("lite20")


@pytest.fixture(scope="module", params=["crops", "lite20"])
def bundled(request):
    return leafsight.load(request.param)


def test_the_example_runs_from_any_folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call = cli("diagnose", "--example", "--format", "json")
    [line] = call.json_lines()
    assert (call.status, "drawing" in line["path"]) == (0, True)
    assert line["label"] in leafsight.load().labels
    assert not list(tmp_path.iterdir())


def test_models_tells_what_it_knows(cli):
    text = cli("models").out
    assert "crops (the default): mobilenet-plain" in text
    assert "lite20: model-lite, 32,164 parameters" in text
    assert "potato: early blight, late blight (no healthy class" in text
    listed = json.loads(cli("models", "--format", "json").out)
    assert [(model["name"], len(model["labels"])) for model in listed] == [
        ("crops", 42),
        ("lite20", 20),
    ]


def test_the_default_knows_every_crop_healthy_and_explains_every_condition():
    model = leafsight.load()
    assert (len(model.labels), len(model.crops), crops_without_healthy(model.labels)) == (38, 8, [])
    assert all(describe(label).look_for for label in model.labels)
    assert len(model_bytes("crops")) < 20 * 10**6


def test_the_default_scores_as_its_file_says_and_abstains_on_the_unknown(cli, real_data):
    [scores] = cli("evaluate", real_data / "crops.csv", "--format", "json").json_lines()
    stored = leafsight.load().info.scores["test"]
    assert scores["accuracy"] == pytest.approx(stored.accuracy, abs=0.002)
    assert scores["per_source"]["plantpathology"]["right_among_answered"] > 0.95
    [unknown] = cli("evaluate", real_data / "unknown.csv", "--format", "json").json_lines()
    assert unknown["unknown_labels"]["other___not_a_leaf"]["share_answered"] <= 0.02


def test_it_reaches_the_papers_accuracy_as_its_file_says(cli, real_data, lite20):
    call = cli("evaluate", real_data / "lite20.csv", "--model", "lite20", "--format", "json")
    [scores] = call.json_lines()
    assert scores["photos"] == 1366
    assert scores["accuracy"] >= 0.9121
    assert scores["accuracy"] == pytest.approx(lite20.info.scores["test"].accuracy, abs=0.002)


@pytest.mark.parametrize("form", ["JPEG", "WEBP", "HEIF"])
def test_another_codec_and_size_keep_its_answers(real_data, bundled, form):
    paths = [example.path for example in in_split(read_examples(real_data / "lite20.csv"), "val")]
    sure = [r for r in bundled.diagnose_many(paths[::50]) if r.confidence > 0.9]
    assert len(sure) > 12
    for result in sure:
        with Image.open(result.path) as photo:
            larger = photo.resize((480, 360), Image.Resampling.LANCZOS)
        assert bundled.diagnose(drawn.encoded(larger, form, quality=90)).label == result.label


def test_phone_photos_read_like_a_whole_upright_decode(real_data, bundled):
    photos = sorted((real_data / "large").glob("*.jpg"))
    assert photos
    for path in photos:
        whole = bundled.diagnose(ImageOps.exif_transpose(Image.open(io.BytesIO(path.read_bytes()))))
        quick = bundled.diagnose(path)
        assert (quick.label, quick.status) == (whole.label, whole.status)
        allowed = 0.03 if whole.status == "ok" else 0.08  # A toss-up moves with the least change.
        assert quick.confidence == pytest.approx(whole.confidence, abs=allowed)
