from dataclasses import replace

import drawn
import numpy as np
import pytest
from PIL import Image

import leafsight
from leafsight.diagnosis.model_file import Thresholds
from leafsight.diagnosis.results import Reading
from leafsight.photos.decoding import Framing

LABELS = ["apple___healthy", "apple___rust", "other___not_a_leaf"]
GREEN, ORANGE, GREY = (50, 150, 50), (240, 130, 20), (130, 130, 130)


def by_area(pixels):
    """A stand-in network that, like an average, overlooks whatever is small in the frame."""
    cells = pixels.reshape(8, 8, 8, 8, 3).astype(int)
    rust, leaf = ((np.abs(cells - c).sum(-1) < 40).mean((1, 3)) for c in (ORANGE, GREEN))
    sickness, seen = min(rust.mean() * 30, 1) ** 2, float((leaf + rust).mean() > 0.15)
    shares = np.array([seen * (1 - sickness), seen * sickness, 1 - seen]) + 1e-6
    return Reading(shares, 1.0, 0.5, 0.5, np.stack([leaf, 9 * rust, 1 - leaf - rust]), sickness)


@pytest.fixture
def model(monkeypatch):
    model, limits = leafsight.load("lite20"), Thresholds(0.8, 0.9, 2, 0, 0, closer_look=True)
    model.info = replace(model.info, labels=LABELS, framing=Framing(64, 64), thresholds=limits)
    monkeypatch.setattr(model, "read", by_area)
    return model


def picture(ground, patch, side, corner=(190, 30)):
    image = Image.new("RGB", (256, 256), ground)
    image.paste(patch, (*corner, corner[0] + side, corner[1] + side))
    return image


@pytest.mark.parametrize("corner", [(190, 30), (4, 220), (116, 116)])
def test_a_small_sick_part_is_found_and_shown_where_it_is(model, corner):
    photo = picture(GREEN, ORANGE, 27, corner)
    assert model.diagnose(photo.resize((64, 64))).health != "sick"
    result = model.diagnose(photo, heat=True)
    assert (result.status, result.label, result.health) == ("ok", "apple___rust", "sick")
    assert result.focus == pytest.approx([(edge + 13) / 256 for edge in corner], abs=0.06)


def test_a_suspect_part_withholds_healthy(model):
    photo = picture(GREEN, ORANGE, 22)
    assert model.diagnose(photo.resize((64, 64))).health == "healthy"
    result = model.diagnose(photo)
    assert (result.status, result.doubt, result.health) == ("unsure", "suspect_marks", "unknown")
    assert model.diagnose_together([Image.new("RGB", (99, 99), GREEN), photo]).status == "unsure"


def test_a_small_leaf_is_found(model):
    photo = picture(GREY, GREEN, 64, (180, 20))
    assert model.diagnose(photo.resize((64, 64))).doubt == "no_leaf"
    assert model.diagnose(photo).health == "healthy"


def test_a_photo_without_a_leaf_shows_no_disease_and_no_heat_map(model, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("leafsight.cli.diagnose.load", lambda _, threads: model)
    photo = drawn.save(Image.new("RGB", (256, 256), GREY), tmp_path / "wall.png")
    call = cli("diagnose", photo, "--report", tmp_path / "r.html", "--heatmaps", tmp_path / "heat")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "No leaf was seen" in call.out
    assert "apple" not in (call.out.replace(str(photo), "") + page).lower()
    assert (page.count("data:image/jpeg"), (tmp_path / "heat").exists()) == (1, False)
