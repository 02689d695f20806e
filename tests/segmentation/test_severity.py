import csv
import json

import drawn
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from scipy import ndimage

import leafsight
from leafsight.evaluation.severity import concordance
from leafsight.segmentation.model import BUNDLED_FILE, SeverityModel
from leafsight.segmentation.regions import regions_of


@pytest.fixture(scope="module")
def measurer():
    return SeverityModel.load()


def percentage(mask):
    return 100 * (mask == 2).sum() / (mask > 0).sum()


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=14)))
def test_regions_are_those_of_scipy(mask):
    regions, areas = regions_of(mask)
    expected, count = ndimage.label(mask)
    assert np.array_equal(regions, expected)
    assert areas.tolist() == [0] + [(expected == n + 1).sum() for n in range(count)]


def test_concordance_falls_with_a_bias_that_correlation_ignores():
    assert concordance([1, 2, 3], [1, 2, 3]) == pytest.approx(1)
    assert concordance([1, 2, 3], [3, 4, 5]) == pytest.approx(0.25)


@pytest.mark.parametrize("card", [(240, 240, 235), (20, 20, 25), (40, 70, 190), (190, 50, 45)])
def test_a_drawn_leaf_is_measured_on_any_card(measurer, card):
    photo, mask = drawn.spotted_leaf(card=card)
    result = measurer.measure(photo)
    assert result.severity == pytest.approx(percentage(mask), abs=1)
    assert result.lesions == pytest.approx(ndimage.label(mask == 2)[1], abs=3)
    assert measurer.measure(drawn.spotted_leaf(card=card, spots=0)[0]).severity < 0.5


def test_turning_mirroring_and_distance_change_little(measurer):
    photo, _ = drawn.spotted_leaf(1)
    far = Image.new("RGB", (1600, 1600), photo.getpixel((0, 0)))
    far.paste(photo, (100, 700))
    views = [photo, far, photo.resize((1600, 1200)), *map(photo.transpose, Image.Transpose)]
    assert np.ptp([result.severity for result in measurer.measure_many(views)]) < 1


def test_no_number_without_one_clear_leaf(measurer):
    photo, _ = drawn.spotted_leaf()
    two = Image.fromarray(np.vstack((photo, photo)))
    photos = [Image.new("RGB", (300, 300), "white"), photo.point(lambda x: x // 12), two, b"no"]
    results = list(measurer.measure_many(photos))
    assert [result.status for result in results] == ["unsure", "unsure", "unsure", "unreadable"]
    assert all(set(result.as_dict()) <= {"status", "reason", "doubt"} for result in results)


def test_the_command_writes_masks_of_the_upright_photo(cli, tmp_path):
    photo, mask = drawn.spotted_leaf()
    sideways = photo.transpose(Image.Transpose.ROTATE_90)
    (tmp_path / "=a.jpg").write_bytes(drawn.tagged(sideways, orientation=6))
    (tmp_path / "b.jpg").write_bytes(b"")
    for _ in range(2):  # Its own pictures, now among the photos, are no leaves.
        call = cli("severity", tmp_path, "--masks", tmp_path, "--format", "json")
        good, bad = call.json_lines()
    assert (call.status, good["status"], bad["status"]) == (1, "ok", "unreadable")
    with Image.open(good["mask"]) as written, Image.open(good["overlay"]) as overlay:
        assert (np.asarray(written) == mask).mean() > 0.98
        assert percentage(np.asarray(written)) == pytest.approx(good["severity"], abs=0.2)
        assert overlay.width > overlay.height
    [row, _] = csv.DictReader(cli("severity", tmp_path, "--format", "csv").out.splitlines())
    assert float(row["severity"]) == good["severity"]
    assert f"{good['severity']:.1f}%" in cli("severity", tmp_path / "=a.jpg").out


def test_each_kind_of_model_is_refused_for_the_other_job():
    assert BUNDLED_FILE.stat().st_size < 8 * 10**6
    with pytest.raises(leafsight.ModelError, match="a model for severity"):
        leafsight.load(BUNDLED_FILE)
    with pytest.raises(leafsight.ModelError, match="a model for diagnosis"):
        leafsight.severity(drawn.leaf(), model="lite20")


def test_real_leaves_are_measured_as_the_model_file_says(cli, real_data, measurer):
    [scores] = cli("evaluate", real_data / "masks.csv", "--format", "json").json_lines()
    for source, least in (("bracol", 0.95), ("potato", 0.9)):
        stored = measurer.info.scores["test"][source].concordance
        assert least < scores[source]["concordance"] == pytest.approx(stored, abs=0.005)


def mask_list(folder, count):
    lines = ["Image;Mask"]
    for seed in range(count):
        photo, mask = drawn.spotted_leaf(seed, (160, 120), spots=3 + seed, radius=5)
        drawn.save(photo, folder / f"{seed}.png")
        drawn.save(Image.fromarray(mask), folder / f"masks/{seed}.png")
        lines.append(f"{seed}.png;masks\\{seed}.png")
    (folder / "masks.csv").write_text("\n".join(lines))
    return folder / "masks.csv"


def test_a_user_trains_and_scores_a_model_on_their_own_masks(cli, tmp_path):
    data, run = mask_list(tmp_path, 14), tmp_path / "run"
    train = ("train", data, "--out", run, "--weights", "none", "--epochs", 2)
    assert [cli(*train).status, cli(*train).status, cli(*train, "--resume").status] == [0, 2, 0]
    [scores] = cli("evaluate", data, "--model", run, "--format", "json").json_lines()
    assert scores == json.loads((run / "scores.json").read_text())["test"]
    assert 0 < scores["all"]["photos"] < 5
    (run / "model.onnx").unlink()
    assert "other photos, masks or options" in cli(*train, "--resume", "--seed", 1).err


@pytest.mark.parametrize(
    ("mask", "fault"),
    [
        (Image.new("L", (160, 120), 255), "the values 0"),
        (Image.new("L", (120, 160)), "another shape"),
    ],
)
def test_a_wrong_mask_is_named(cli, tmp_path, mask, fault):
    data = mask_list(tmp_path, 1)
    mask.save(tmp_path / "masks/0.png")
    call = cli("train", data, "--out", tmp_path / "run", "--weights", "none")
    assert (call.status, fault in call.err, (tmp_path / "run").exists()) == (1, True, False)
