import json
import stat
import zipfile
from pathlib import PureWindowsPath

import drawn
import pytest
from hypothesis import given
from hypothesis import strategies as st
from local_server import Quiet, serving

from leafsight.datasets import download
from leafsight.datasets.download import portable_name
from leafsight.datasets.reading import read_examples

PHOTO = drawn.encoded(drawn.leaf(), "JPEG")


@pytest.fixture
def fetch(cli, tmp_path):
    def call(name, members, handler=Quiet, file="set.zip"):
        with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
            for member in members:
                archive.writestr(member, members[member] if isinstance(members, dict) else PHOTO)
        with serving(tmp_path, handler) as url:
            return cli("download", name, tmp_path / "data", "--url", f"{url}/{file}")

    return call


def photos(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def test_plantdoc_gets_names_that_work_on_windows(fetch, tmp_path):
    link = zipfile.ZipInfo("top/train/Rust/link.jpg")
    link.external_attr = stat.S_IFLNK << 16
    names = ("train/Rust/a?b.jpg", "train/Rust/A*b.jpg", "test/Rust./CON.jpg", "figure.png")
    call = fetch("PlantDoc", [*(f"top/{name}" for name in names), link])
    assert (call.status, "CC BY 4.0" in call.err) == (0, True)
    assert photos(tmp_path / "data") == [
        *("TERMS.txt", "test/Rust/_CON.jpg", "train/Rust/A_b~1.jpg", "train/Rust/a_b.jpg")
    ]
    assert {(e.label, e.split) for e in read_examples(tmp_path / "data")} == {
        *(("Rust", "train"), ("Rust", "test"))
    }


@pytest.mark.parametrize(
    ("name", "kept", "passed_over"),
    [
        ("plantvillage", "top/raw/color/Scab/1.JPG", "top/raw/grayscale/Scab/2.JPG"),
        ("appleleaf9", "top/Scab/1.JPG", "top/overview.png"),
    ],
)
def test_only_the_class_folders_are_kept(fetch, tmp_path, name, kept, passed_over):
    (tmp_path / "data").mkdir()
    assert fetch(name, [kept, passed_over]).status == 0
    assert photos(tmp_path / "data") == ["Scab/1.JPG", "TERMS.txt"]


class BreaksOff(Quiet):
    def copyfile(self, source, output):
        output.write(source.read(100))


class SendsAPage(Quiet):
    def copyfile(self, source, output):
        output.write(b"x" * len(source.read()))


@pytest.mark.parametrize(
    ("members", "options", "cause"),
    [
        (["top/Scab/1.jpg", "top/Scab/../../../2.jpg"], {}, "leads out"),
        (["top/1.jpg"], {}, "no class folders"),
        (["top/Scab/1.jpg"], {"handler": BreaksOff}, "broke off"),
        (["top/Scab/1.jpg"], {"handler": SendsAPage}, "damaged archive"),
        (["top/Scab/1.jpg"], {"file": "gone.zip"}, "404"),
    ],
)
def test_a_failure_leaves_nothing_behind(fetch, tmp_path, members, options, cause):
    call = fetch("appleleaf9", members, **options)
    assert (call.status, cause in call.err) == (1, True)
    assert [entry.name for entry in tmp_path.iterdir()] == ["set.zip"]


def test_an_oversized_archive_is_refused(fetch, monkeypatch):
    monkeypatch.setattr(download, "_MOST_BYTES", 100)
    assert "past the limit" in fetch("appleleaf9", ["top/Scab/1.jpg"]).err


def test_a_folder_in_use_is_left_alone(fetch, tmp_path):
    drawn.save(drawn.leaf(), tmp_path / "data" / "mine.png")
    assert fetch("appleleaf9", ["top/Scab/1.jpg"]).status == 2
    assert photos(tmp_path / "data") == ["mine.png"]


@given(st.text(max_size=300) | st.sampled_from(["..", "nul.txt", "LPT1", "a:b", "c:\\x"]))
def test_any_name_becomes_one_harmless_part(name):
    safe = portable_name(name)
    assert PureWindowsPath(safe).parts == (safe,)
    assert safe.partition(".")[0].upper() not in ("NUL", "LPT1")
    assert safe == safe.strip(". ") and 0 < len(safe.encode()) < 255


def test_the_shots_of_one_plantvillage_leaf_are_one_group(fetch, tmp_path):
    leaves = {
        "rs_hl 1": ["Apple___healthy:::7.0", "Tomato___healthy:::9.0"],
        "rs_hl 2": ["Apple___healthy:::7.0"],
        "jr_frge.s 3": ["Apple_Frogeye Spot:::7.0"],
        "jr_frge.s 4": ["Apple_Frogeye Spot:::7.0"],
    }
    shots = {
        "Apple___Black_rot": ("a___JR_FrgE.S 3.JPG", "b___JR_FrgE.S 4.JPG"),
        "Apple___healthy": ("c___RS_HL 1.JPG", "d___RS_HL 2 copy.jpg", "e___RS_HL 5.JPG"),
        "Tomato___healthy": ("f___RS_HL 1.JPG",),
    }
    members = {f"top/raw/color/{kind}/{n}": PHOTO for kind, names in shots.items() for n in names}
    assert fetch("plantvillage", members | {"top/leaf-map.json": json.dumps(leaves)}).status == 0
    groups = [example.group_id for example in read_examples(tmp_path / "data")]
    assert [groups.index(group) for group in groups] == [0, 0, 2, 2, 4, 5]


@pytest.mark.parametrize(
    ("name", "folders"),
    [
        ("plantvillage", ("raw/color/Apple___Cedar_apple_rust", "raw/color/Apple___healthy")),
        ("plantdoc", ("test/Apple rust leaf", "test/Apple leaf")),
        ("appleleaf9", ("Rust", "Health")),
    ],
)
def test_a_download_is_scored_under_our_labels(fetch, cli, tmp_path, name, folders):
    assert fetch(name, [f"top/{folder}/1.jpg" for folder in folders]).status == 0
    call = cli("evaluate", tmp_path / "data", "--model", "lite20", "--format", "json")
    [scores] = call.json_lines()
    assert list(scores["per_class"]) == ["apple___healthy", "apple___rust"]
    assert list(scores["per_source"]) == [name]
