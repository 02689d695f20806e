import json
from pathlib import Path

import drawn
import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from leafsight.auditing.checks import audit
from leafsight.auditing.label_checks import check_background
from leafsight.auditing.report import audit_text, write_audit_report
from leafsight.datasets.examples import Example
from leafsight.datasets.reading import read_as_typed

GREEN, BROWN = (70, 140, 60), (170, 90, 40)
MARKUP = "<b>[red]=1"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    root = tmp_path_factory.mktemp("messy")
    for seed in range(20):
        drawn.save(drawn.lab_leaf(seed, green=GREEN), root / "train/green leaf" / f"{seed}.png")
        drawn.save(drawn.lab_leaf(50 + seed, green=BROWN), root / "train" / MARKUP / f"{seed}.png")
    odd = {
        "test/Green_leaf/mirrored.png": ImageOps.mirror(drawn.lab_leaf(0)).resize((150, 150)),
        f"train/{MARKUP}/misfiled.png": drawn.lab_leaf(1),
        f"train/{MARKUP}/wrong.png": drawn.lab_leaf(99),
        "train/green leaf/tiny.png": drawn.lab_leaf(100, side=40),
        "train/green leaf/dark.png": ImageEnhance.Brightness(drawn.lab_leaf(101)).enhance(0.15),
        "train/green leaf/soft.png": drawn.lab_leaf(102).filter(ImageFilter.GaussianBlur(7)),
    }
    for name, image in odd.items():
        drawn.save(image, root / name)
    (root / "train/green leaf/empty.jpg").touch()
    return root


@pytest.fixture(scope="module")
def findings(messy):
    return audit(read_as_typed(messy))


def names(paths):
    return sorted(Path(path).stem for path in paths)


def test_copies_are_found_with_what_is_wrong_about_them(findings):
    assert sorted(map(names, findings.duplicates)) == [["0", "mirrored"], ["1", "misfiled"]]
    assert list(map(names, findings.duplicates_across_splits)) == [["0", "mirrored"]]
    assert list(map(names, findings.duplicates_with_different_labels)) == [["1", "misfiled"]]


def test_poor_photos_and_class_names(findings):
    poor = (findings.unreadable, findings.tiny, findings.dark, findings.blurred)
    assert list(map(names, poor)) == [["empty"], ["tiny"], ["dark"], ["soft"]]
    assert findings.similar_class_names == [["Green_leaf", "green leaf"]]
    assert findings.class_counts == {MARKUP: 22, "green leaf": 25}


def test_wrong_labels_come_first(findings):
    first = findings.doubtful_labels[:2]
    assert names(doubt.path for doubt in first) == ["misfiled", "wrong"]
    assert {doubt.suggested for doubt in first} == {"green leaf"}


def test_the_table_and_page_keep_names_as_text(findings, messy, tmp_path):
    assert f"train/{MARKUP}/wrong.png" in audit_text(findings, messy)
    write_audit_report(tmp_path / "audit.html", findings, messy)
    page = (tmp_path / "audit.html").read_text()
    assert ("<b>" in page, "&lt;b&gt;[red]" in page, "data:image/jpeg" in page) == (
        False,
        True,
        True,
    )


@pytest.mark.parametrize("telling", [False, True])
def test_the_background_check_sees_the_rim_and_not_the_leaf(telling):
    classes = np.arange(200) % 2
    small = np.random.default_rng(0).integers(100, 140, (200, 48, 48, 3), np.uint8)
    small[classes == 1, slice(None) if telling else slice(8, 40), 8:40, 0] += 60
    examples = [Example(Path(str(i)), str(label)) for i, label in enumerate(classes)]
    check = check_background(examples, small, np.arange(200), np.arange(200) // 2 % 5)
    assert (check.predicts_class, check.chance) == (telling, 0.5)


def test_a_handful_of_photos_is_audited_and_left_unchanged(cli, tmp_path):
    for name in ("a/1.png", "b/2.png"):
        drawn.save(Image.new("RGB", (120, 120), "green"), tmp_path / name)
    before = snapshot(tmp_path)
    call = cli("audit", tmp_path, "--format", "json")
    found = json.loads(call.out)
    assert (call.status, list(map(names, found["duplicates"]))) == (0, [["1", "2"]])
    assert (found["background"], found["classes_too_small_to_check"]) == (None, ["a", "b"])
    assert snapshot(tmp_path) == before


def test_nothing_readable(cli, tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/1.jpg").write_text("no photo")
    assert "Unreadable" in cli("audit", tmp_path).out


def test_photos_without_labels_get_the_checks_that_need_none(cli, tmp_path):
    for name, seed in (("a.png", 0), ("b.png", 1), ("no_label/c.png", 1), ("rust/d.png", 2)):
        drawn.save(drawn.lab_leaf(seed), tmp_path / name)
    found = json.loads(cli("audit", tmp_path, "--format", "json").out)
    assert (found["unlabelled"], list(map(names, found["duplicates"]))) == (3, [["b", "c"]])
    assert (found["class_counts"], found["classes_too_small_to_trust"]) == ({"rust": 1}, ["rust"])
    assert "Without a label" in cli("audit", tmp_path / "no_label").out
