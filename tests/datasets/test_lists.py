import csv
import io
import json
import tempfile
import unicodedata
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafsight.datasets.reading import read_examples
from leafsight.errors import DataError


def read(folder, text, *photos, name="train.csv"):
    for photo in photos:
        (folder / photo).parent.mkdir(parents=True, exist_ok=True)
        (folder / photo).touch()
    if text:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    examples = read_examples(folder / name)
    return {e.path.relative_to(folder.resolve()).as_posix(): e.label for e in examples}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "filename, rust, scab\na.jpg, 1, 0\nb.jpg, 1, 1\n",
            {"a.jpg": "rust", "b.jpg": "rust + scab"},
        ),
        (
            "image_id,healthy,disease\na,1,0\nb,0,1\nc,0,0\n",
            {"x/a.jpg": "healthy", "x/b.JPG": "disease"},
        ),
        ("file,Unlabeled,rust\na.jpg,1,0\nb.jpg,0,1\n", {"b.jpg": "rust"}),
        ("image_id,label,age\na.jpg,rust,9\n", {"train_images/rust/a.jpg": "rust"}),
        ("Image Name,Diagnosis\nC:\\Me\\trip\\a.jpg,rust\n", {"trip/a.jpg": "rust"}),
        ("img,label,label_name\na.jpg,3,rust\n", {"a.jpg": "rust"}),
        (
            "id,crop,disease\n1,pear,rust\n2,fig,rust\n",
            {"1.png": "pear___rust", "2.png": "fig___rust"},
        ),
        ("image,labels\na,rust scab\nb,scab rust\n", {"a.jpg": "rust scab", "b.jpg": "rust scab"}),
        (
            "path,label\na,grade 1 x 2\nb,grade 2 x 1\n",
            {"a.jpg": "grade 1 x 2", "b.jpg": "grade 2 x 1"},
        ),
        (
            "path,label\na,leaf rust\nb,leaf\u00a0rust\u200b\n",
            {"a.jpg": "leaf rust", "b.jpg": "leaf rust"},
        ),
        ("path,label\nÉté/A.JPG,x\n", {unicodedata.normalize("NFD", "été/a.jpg"): "x"}),
        (
            "id,choice,image\n1,rust,/data/upload/1/0a1b2c3d-my%20leaf.jpg\n",
            {"p/my leaf.jpg": "rust"},
        ),
        (
            'image,choice\n/data/local-files/?d=p/a.jpg,"{""choices"": [""y"", ""x""]}"\n',
            {"p/a.jpg": "x + y"},
        ),
    ],
)
def test_lists_as_tools_write_them(tmp_path, text, expected):
    assert read(tmp_path, text, *expected) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("label_num_to_disease_map.json", '{"0": "rust", "1": "scab"}'),
        ("class_indices.json", '{"scab": 1, "rust": 0}'),
        ("classes.txt", "rust\nscab\n"),
    ],
)
def test_numbers_take_their_names_from_a_file_beside_the_list(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    found = read(tmp_path, "image,label\na.jpg,1\nb.jpg,0\n", "a.jpg", "b.jpg")
    assert found == {"a.jpg": "scab", "b.jpg": "rust"}


def test_label_studios_json(tmp_path):
    def task(name, *choices):
        annotations = [{"result": [{"value": {"choices": [choice]}}]} for choice in choices]
        return {"id": 1, "data": {"image": f"/data/upload/3/ab-{name}"}, "annotations": annotations}

    text = json.dumps([task("a.jpg", "rust", "rust"), task("b.jpg")])
    assert read(tmp_path, text, "a.jpg", "b.jpg", name="export.json") == {"a.jpg": "rust"}


def test_a_spreadsheet(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Trial 4"], [], ["Photo", "Class"], [17, 2], ["é.jpg", "Rouille"], ["b"]):
        book.active.append(row)
    book.active.merge_cells("B5:B6")
    book.create_sheet("Notes").append(["wet week"])
    book.save(tmp_path / "list.xlsx")
    found = read(tmp_path, None, "17.jpg", "é.jpg", "b.jpg", name="list.xlsx")
    assert found == {"17.jpg": "2", "é.jpg": "Rouille", "b.jpg": "Rouille"}
    with pytest.raises(DataError, match="no spreadsheet"):
        read(tmp_path, "path,label", name="text.xlsx")


def test_a_list_in_a_folder_of_its_own(tmp_path):
    found = read(tmp_path, "image,label\na.jpg,x\n", "images/a.jpg", name="annotations/all.csv")
    assert found == {"images/a.jpg": "x"}


@pytest.mark.parametrize(
    ("name", "photos"), [("a.jpg", ("x/a.jpg", "y/z/a.jpg")), ("a", ("a.jpg", "a.png"))]
)
def test_a_name_that_fits_two_photos_is_refused(tmp_path, name, photos):
    with pytest.raises(DataError, match="could be"):
        read(tmp_path, f"image,label\n{name},rust\n", *photos)


def test_a_missing_photo_is_not_replaced_by_its_namesake_elsewhere(tmp_path):
    with pytest.raises(DataError, match="not in its folder"):
        read(tmp_path, "path,label\ntrain/rust/1.jpg,rust\n", "test/scab/1.jpg")


@given(
    st.lists(
        st.sampled_from(["rust", "Mildiú", "gelbe Blätter", "oïdium, léger", "07", "roña"]),
        min_size=2,
        max_size=5,
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(",;\t"),
    st.sampled_from(["path", "File Name", "image_id"]),
    st.sampled_from(["label", "Disease", "one-hot"]),
    st.sampled_from(["p/q/{}.jpg", "q\\{}.jpg", "{}.JPG", "{}"]),
)
def test_any_list_gives_the_right_labels(labels, encoding, separator, photo, label, spelling):
    classes = sorted({*labels, "unused"})
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerow([photo, *(classes if label == "one-hot" else [label])])
    for number, own in enumerate(labels):
        cells = [int(own == kind) for kind in classes] if label == "one-hot" else [own]
        writer.writerow([spelling.format(number), *cells])
    expected = {f"p/q/{number}.jpg": own for number, own in enumerate(labels)}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "train.csv").write_bytes(text.getvalue().encode(encoding))
        assert read(Path(folder), None, *expected) == expected
