import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafsight.datasets.reading import read_examples
from leafsight.errors import DataError


def make(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.mark.parametrize(
    "layout",
    [
        {"Apple/rust": "Apple___rust", "Pears/rust": "Pears___rust", "Pears/ok": "Pears___ok"},
        {"archive/Leaves/a": "a", "archive/Leaves/b": "b"},
        {"Rust data/rust": "rust", "Rust data/healthy": "healthy"},
        {"rust/north": "rust", "rust/south": "rust", "healthy/north": "healthy"},
        {"roya/planta 1": "roya", "roya/planta 2": "roya", "sano/planta 1": "sano"},
        {"rust/rust": "rust", "scab/images": "scab", "no_label": None, "Unlabeled/x": None},
        {"rust/plant1": "rust", "rust/plant2": "rust"},
        {"apple": "apple", "pear/tree 1": "pear"},
        {"Train_Set/a": "a train", "ValidationData/a": "a val", "test2017/b": "b test"},
        {"a/train": "a train", "a/test": "a test", "b/train": "b train"},
        {"Corn/Train/Blight": "Corn___Blight train", "Corn/Val/Blight": "Corn___Blight val"},
        {"x/x/train/a": "a train", "x/x/valid/b": "b val", "test/test": None},
    ],
)
def test_a_layout_that_can_mean_only_one_thing(tmp_path, layout):
    make(tmp_path, (f"{folder}/1.jpg" for folder in layout))
    found = {
        e.path.parent.relative_to(tmp_path).as_posix(): f"{e.label} {e.split or ''}".strip()
        for e in read_examples(tmp_path)
    }
    assert found == {folder: meaning for folder, meaning in layout.items() if meaning}


@pytest.mark.parametrize(
    ("folders", "named"),
    [
        ("color/a color/b grayscale/a segmented/a", r"such as .*color\."),
        ("a b Leaves/a Leaves/b", "Leaves holds the folders 'a', 'b'"),
        ("north/rust north/healthy south/rust", "north holds"),
        ("healthy diseased/rust diseased/scab", "diseased holds"),
        ("manzana/roya manzana/sana pera/roya", "manzana holds"),
        ("field/0 field/1 lab/0 lab/1", "field holds"),
        ("rust scab test", "rust holds photos in no split"),
        ("train_images test_images", "no class folders"),
    ],
)
def test_an_ambiguous_layout_names_the_folder(tmp_path, folders, named):
    make(tmp_path, (f"{folder}/1.jpg" for folder in folders.split()))
    with pytest.raises(DataError, match=named):
        read_examples(tmp_path)


@pytest.mark.parametrize("folders", [("train_images", "test_images"), ("monday", "tuesday")])
def test_a_folder_whose_labels_are_in_a_list_points_to_it(tmp_path, folders):
    make(tmp_path, [f"{folders[0]}/1.jpg", f"{folders[0]}/2.jpg", f"{folders[1]}/3.jpg"])
    (tmp_path / "train.csv").write_text("image_id,label\n1.jpg,0\n2.jpg,1\n")
    with pytest.raises(DataError, match=r"are in .*train\.csv"):
        read_examples(tmp_path)


def test_a_list_that_agrees_with_the_folders_is_no_obstacle(tmp_path):
    make(tmp_path, ["a/1.jpg", "a/2.jpg", "b/3.jpg"])
    (tmp_path / "notes.csv").write_text("path,label\na/1.jpg,0\na/2.jpg,0\nb/3.jpg,1\n")
    (tmp_path / "trip.csv").write_text("path,status,label\na/1.jpg,ok,x\na/2.jpg,ok,y\n")
    assert [example.label for example in read_examples(tmp_path)] == ["a", "a", "b"]


def test_roboflows_copies_are_one_group(tmp_path):
    make(tmp_path, ["a/1_jpg.rf.0a.jpg", "a/1_jpg.rf.0b.jpg", "a/2_jpg.rf.0c.jpg", "b/3.jpg"])
    groups = [example.group_id for example in read_examples(tmp_path)]
    assert (groups[0] == groups[1] != groups[2], groups[3]) == (True, None)


LEVELS = {
    "wrapper": ["My data"],
    "storage": ["images"],
    "split": ["train", "Test_Set"],
    "crop": ["apple", "tomato"],
    "site": ["north", "south"],
    "version": ["color", "grayscale"],
    "plant": ["plant 1", "plant 2"],
}
CLASSES = [("healthy", "rust"), ("Leaf_Spot", "Mosaic")]


@given(
    st.lists(st.sampled_from(sorted(LEVELS)), max_size=3, unique=True),
    st.integers(0, 3),
    st.sampled_from(CLASSES),
)
def test_any_layout_gives_the_right_classes_or_a_refusal(kinds, place, classes):
    levels = [LEVELS[kind] for kind in kinds]
    levels.insert(place, classes)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path()]
        for names in levels:
            paths = [path / name for path in paths for name in names]
        make(Path(folder), (path / "1.jpg" for path in paths))
        try:
            examples = read_examples(Path(folder))
        except DataError as error:
            assert set(kinds) - {"wrapper", "storage", "split"}
            assert Path(folder).name in str(error)
            return
    assert len(examples) == len(paths)
    for example in examples:
        [own] = set(example.path.parts) & set(classes)
        assert example.label.rpartition("___")[2] == own
        assert (example.split == "test") == ("Test_Set" in example.path.parts)
