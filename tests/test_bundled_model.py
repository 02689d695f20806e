import io
import json
from statistics import fmean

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


@pytest.fixture(scope="module", params=["crops", "crops-small", "lite20"])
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
    assert "rust, scab, scab and frogeye (from several field sources)" in text
    assert "sooty mould (from lab photos only)" in text
    assert "lite20: model-lite, 32,164 parameters" in text
    assert "potato: early blight, late blight (no healthy class" in text
    listed = json.loads(cli("models", "--format", "json").out)
    assert [(model["name"], len(model["labels"])) for model in listed] == [
        ("crops", 91),
        ("crops-small", 91),
        ("lite20", 20),
    ]


def test_the_default_knows_every_crop_healthy_and_explains_every_condition():
    model = leafsight.load()
    assert (len(model.labels), len(model.crops), crops_without_healthy(model.labels)) == (
        84,
        16,
        [],
    )
    assert all(describe(label).look_for for label in model.labels)
    assert len(model_bytes("crops")) < 45 * 10**6
    assert leafsight.load("crops-small").info.labels == model.info.labels


def test_the_default_answers_rightly_at_home_and_abstains_on_the_unknown(real_data):
    model = leafsight.load()
    test = in_split(read_examples(real_data / "crops.csv"), "test")
    orchard = [example for example in test if example.source == "plantpathology"][::4]
    results = model.diagnose_many(example.path for example in orchard)
    right = [r.label == e.label for e, r in zip(orchard, results, strict=True) if r.status == "ok"]
    assert (len(right) > 0.65 * len(orchard), fmean(right) > 0.95) == (True, True)
    unknown = in_split(read_examples(real_data / "unknown.csv"), "test")
    scenes = [example.path for example in unknown if example.label == "other___not_a_leaf"]
    assert fmean(result.status == "ok" for result in model.diagnose_many(scenes)) <= 0.02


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
    quickly = {"enc_params": {"preset": "ultrafast"}} if form == "HEIF" else {}
    for result in sure:
        with Image.open(result.path) as photo:
            larger = photo.resize((480, 360), Image.Resampling.LANCZOS)
        assert (
            bundled.diagnose(drawn.encoded(larger, form, quality=90, **quickly)).label
            == result.label
        )


def test_phone_photos_read_like_a_whole_upright_decode(real_data, bundled):
    photos = sorted((real_data / "large").glob("*.jpg"))
    assert photos
    for path in photos:
        whole = bundled.diagnose(ImageOps.exif_transpose(Image.open(io.BytesIO(path.read_bytes()))))
        quick = bundled.diagnose(path)
        assert (quick.label, quick.status) == (whole.label, whole.status)
        allowed = 0.03 if whole.status == "ok" else 0.08  # A toss-up moves with the least change.
        assert quick.confidence == pytest.approx(whole.confidence, abs=allowed)
