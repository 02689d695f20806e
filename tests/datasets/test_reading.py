import unicodedata

import drawn
import pytest

from leafsight.datasets.lists import write_csv_list
from leafsight.datasets.reading import read_examples
from leafsight.errors import DataError


def make(root, *names):
    for name in names:
        drawn.save(drawn.scene(8, 8), root / name)


def found(data):
    return sorted((e.path.name, e.label, e.split) for e in read_examples(data))


def test_clutter_is_neither_class_nor_photo(tmp_path):
    make(tmp_path, "a/1.JPG", "a/deep/2.png", "b/no extension", "b/3.txt")
    make(tmp_path, ".ipynb_checkpoints/x.png", "__MACOSX/a/x.png", "a/._1.JPG", "a/Thumbs.db")
    (tmp_path / "b/notes.txt").write_text("wet week")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert found(tmp_path) == [
        ("1.JPG", "a", None),
        ("2.png", "a", None),
        ("3.txt", "b", None),
        ("no extension", "b", None),
    ]


@pytest.mark.parametrize("val", ["val", "valid", "Validation"])
def test_split_folders(tmp_path, val):
    make(tmp_path, "train/1/a.png", "train/10/b.png", f"{val}/2/c.png", "test/10/d.png")
    assert found(tmp_path) == [
        ("a.png", "1", "train"),
        ("b.png", "10", "train"),
        ("c.png", "2", "val"),
        ("d.png", "10", "test"),
    ]


def test_a_stray_folder_beside_splits_is_named(tmp_path):
    make(tmp_path, "train/a/1.png", "tset/a/2.png")
    with pytest.raises(DataError, match="tset"):
        read_examples(tmp_path)


def test_accents_are_one_label_however_they_are_stored(tmp_path):
    make(tmp_path, "train/é/1.png", unicodedata.normalize("NFD", "test/é/2.png"))
    assert {example.label for example in read_examples(tmp_path)} == {"é"}


def test_one_class_typed_in_two_ways_is_one_class(tmp_path):
    make(tmp_path, "train/Leaf rust/1.png", "train/Leaf rust/2.png", "val/leaf_rust/3.png")
    assert {example.label for example in read_examples(tmp_path)} == {"Leaf rust"}


def test_kaggle_list(tmp_path):
    make(tmp_path, "train_images/a.jpg", "train_images/b.jpg", "test_images/c.jpg")
    (tmp_path / "train.csv").write_text("image,labels\na.jpg,scab frog_eye\nb.jpg,rust\n")
    assert found(tmp_path / "train.csv") == [
        ("a.jpg", "scab frog_eye", None),
        ("b.jpg", "rust", None),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "path,label,split\np/a.png,01,train\np/b.png,é,val\n",
        "\ufeffPath;Label;Split\r\np\\a.png;01;Train\r\np\\b.png;é;valid\r\n;;\r\n",
        'split, label, path\ntrain, "01", p/a.png\n\nval, é , ./p/b.png',
        "My photos\npath\tlabel\tsplit\np/a.png\t01\ttrain\np/b.png\té\tval\n",
    ],
)
def test_lists_as_people_save_them(tmp_path, text):
    make(tmp_path, "p/a.png", "p/b.png")
    (tmp_path / "list.csv").write_bytes(text.encode())
    assert found(tmp_path / "list.csv") == [("a.png", "01", "train"), ("b.png", "é", "val")]
    assert all(example.path.exists() for example in read_examples(tmp_path / "list.csv"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"path,label\na.png,\n", "line 2: the label is empty"),
        (b"path,label\na.png,x\na.png,y\n", "lines 2 and 3"),
        (b"path,label,split\na.png,x,later\n", "'later'"),
        (b"path,label\na.png,x,y\n", "more cells"),
        (b"image,weather,notes\na.png,wet,x\n", "Its columns are 'image', 'weather', 'notes'"),
        (b"image,disease,category\na.png,x,y\n", "Both category and disease"),
        (b"image,a,b,c\na.png,1,0,0\nb,0,1,0\nc,0,0,?\n", "line 4: the column 'c'"),
        (b"foto;sorte\na.png;\xe9\n", "Its columns are 'foto', 'sorte'"),
        (b"path,label\na.png,x\x00\n", "control character"),
        (b"a.png,x\n", "no header"),
        (b"path,label\ngone.png,x\n", "gone.png"),
    ],
)
def test_a_bad_list_names_its_fault(tmp_path, content, cause):
    make(tmp_path, "a.png")
    (tmp_path / "list.csv").write_bytes(content)
    with pytest.raises(DataError, match=cause):
        read_examples(tmp_path / "list.csv")


def test_a_saved_list_reads_back(tmp_path):
    make(tmp_path, "data/train/=1+1/a, b.png", "data/val/<b>/葉.png")
    examples = read_examples(tmp_path / "data")
    write_csv_list(tmp_path / "saved.csv", examples)
    assert read_examples(tmp_path / "saved.csv") == examples
    assert ",'=1+1," in (tmp_path / "saved.csv").read_text(encoding="utf-8")
