import io
import json
from statistics import fmean

import drawn
import numpy as np
import pytest
from PIL import Image, ImageOps

import leafsight
from leafsight.datasets.examples import in_split
from leafsight.datasets.reading import read_examples
from leafsight.diagnosis.example_leaf import draw_leaf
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
    assert (line["label"], line["health"], line["crop"]) == ("apple___rust", "sick", "apple")
    assert not list(tmp_path.iterdir())


def test_models_tells_what_it_knows(cli):
    text = cli("models").out
    assert "crops (the default): dinov2-patches" in text
    assert "rust, scab, scab and frogeye (from several field sources)" in text
    assert "sooty mould (from lab photos only)" in text
    assert "lite20: model-lite, 32,164 parameters" in text
    assert "potato: early blight, late blight (no healthy class" in text
    listed = json.loads(cli("models", "--format", "json").out)
    assert [(model["name"], len(model["labels"])) for model in listed] == [
        ("crops", 100),
        ("crops-small", 91),
        ("lite20", 20),
    ]


def test_the_default_knows_every_crop_healthy_and_explains_every_condition():
    model = leafsight.load()
    assert (len(model.labels), len(model.crops), crops_without_healthy(model.labels)) == (
        94,
        17,
        [],
    )
    assert all(describe(label).look_for for label in model.labels)
    assert len(model_bytes("crops")) < 40 * 10**6
    assert set(leafsight.load("crops-small").labels) <= set(model.labels)
    thresholds = model.info.thresholds
    assert thresholds.for_label("mango___gall_midge") > thresholds.for_label("apple___rust")


def test_the_default_finds_drawn_lesions_and_no_leaf_in_a_scene():
    model = leafsight.load()
    for result in model.diagnose_many(map(draw_leaf, range(1, 4)), heat=True):
        assert (result.label, result.health) == ("apple___rust", "sick")
    leaf = draw_leaf()
    x, y = (round(place * leaf.width) for place in model.diagnose(leaf, heat=True).focus)
    red, green, _ = np.asarray(leaf.crop((x - 30, y - 30, x + 30, y + 30)), int).T
    assert (red > green + 30).any()
    assert model.diagnose(drawn.scene()).status == "unsure"


def test_the_default_scores_as_its_file_says(real_data):
    """On every seventh photo, so within three standard errors."""
    model = leafsight.load()
    test = in_split(read_examples(real_data / "world.csv"), "test")[::7]
    results = list(zip(test, model.diagnose_many(e.path for e in test), strict=True))
    answers = [r.label == e.label for e, r in results if r.status == "ok"]
    stored = model.info.scores["test"]
    assert fmean(r.label == e.label for e, r in results) == pytest.approx(stored.accuracy, abs=0.04)
    assert len(answers) / len(test) == pytest.approx(stored.share_answered, abs=0.06)
    assert fmean(answers) == pytest.approx(stored.right_among_answered, abs=0.02)


# The default's thresholds are for new places, so at home it answers less often, and more rightly.
@pytest.mark.parametrize(
    ("name", "answered", "precision"), [("crops", 0.35, 0.97), ("crops-small", 0.65, 0.95)]
)
def test_it_answers_rightly_at_home_and_abstains_on_the_unknown(
    real_data, name, answered, precision
):
    model = leafsight.load(name)
    test = in_split(read_examples(real_data / "crops.csv"), "test")
    orchard = [example for example in test if example.source == "plantpathology"][::4]
    results = model.diagnose_many(example.path for example in orchard)
    right = [r.label == e.label for e, r in zip(orchard, results, strict=True) if r.status == "ok"]
    assert (len(right) > answered * len(orchard), fmean(right) > precision) == (True, True)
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
    sure = [r for r in bundled.diagnose_many(paths[::28]) if r.confidence > 0.9 or r.status == "ok"]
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
