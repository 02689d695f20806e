import io
import json

import drawn
import pytest
from PIL import Image, ImageOps

import leafsight
from leafsight.datasets import read_examples
from leafsight.datasets.examples import in_split


@pytest.fixture(scope="module")
def lite20():
    return leafsight.load("lite20")


def test_the_example_runs_from_any_folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call = cli("diagnose", "--example", "--format", "json")
    [line] = call.json_lines()
    assert (call.status, "drawing" in line["path"]) == (0, True)
    assert line["label"] in leafsight.load().labels
    assert not list(tmp_path.iterdir())


def test_models_tells_what_it_knows(cli):
    text = cli("models").out
    assert "lite20 (the default): model-lite, 32,164 parameters" in text
    assert "potato: early blight, late blight (no healthy class" in text
    assert len(json.loads(cli("models", "--format", "json").out)[0]["labels"]) == 20


def test_it_reaches_the_papers_accuracy_as_its_file_says(cli, real_data, lite20):
    call = cli("evaluate", real_data / "lite20.csv", "--model", "lite20", "--format", "json")
    [scores] = call.json_lines()
    assert scores["photos"] == 1366
    assert scores["accuracy"] >= 0.9121
    assert scores["accuracy"] == pytest.approx(lite20.info.scores["test"].accuracy, abs=0.002)


@pytest.mark.parametrize("form", ["JPEG", "WEBP", "HEIF"])
def test_another_codec_and_size_keep_its_answers(real_data, lite20, form):
    paths = [example.path for example in in_split(read_examples(real_data / "lite20.csv"), "val")]
    sure = [r for r in lite20.diagnose_many(paths[::50]) if r.confidence > 0.9]
    assert len(sure) > 12
    for result in sure:
        with Image.open(result.path) as photo:
            larger = photo.resize((480, 360), Image.Resampling.LANCZOS)
        assert lite20.diagnose(drawn.encoded(larger, form, quality=90)).label == result.label


def test_phone_photos_read_like_a_whole_upright_decode(real_data, lite20):
    photos = sorted((real_data / "large").glob("*.jpg"))
    assert photos
    for path in photos:
        whole = lite20.diagnose(ImageOps.exif_transpose(Image.open(io.BytesIO(path.read_bytes()))))
        quick = lite20.diagnose(path)
        assert quick.label == whole.label
        assert quick.confidence == pytest.approx(whole.confidence, abs=0.05)
