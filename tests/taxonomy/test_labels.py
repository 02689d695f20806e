import pytest

import leafsight
from leafsight.errors import UsageError
from leafsight.taxonomy.conditions import describe
from leafsight.taxonomy.labels import crop_of, find_crop, is_healthy, match_labels

PLANTVILLAGE = {
    "Apple": "Apple_scab|Black_rot|Cedar_apple_rust|healthy",
    "Blueberry": "healthy",
    "Cherry_(including_sour)": "Powdery_mildew|healthy",
    "Corn_(maize)": "Cercospora_leaf_spot Gray_leaf_spot|Common_rust_|Northern_Leaf_Blight|healthy",
    "Grape": "Black_rot|Esca_(Black_Measles)|Leaf_blight_(Isariopsis_Leaf_Spot)|healthy",
    "Peach": "Bacterial_spot|healthy",
    "Pepper,_bell": "Bacterial_spot|healthy",
    "Potato": "Early_blight|Late_blight|healthy",
    "Raspberry": "healthy",
    "Soybean": "healthy",
    "Squash": "Powdery_mildew",
    "Strawberry": "Leaf_scorch|healthy",
    "Tomato": "Bacterial_spot|Early_blight|Late_blight|Leaf_Mold|Septoria_leaf_spot|Target_Spot|"
    "Spider_mites Two-spotted_spider_mite|Tomato_Yellow_Leaf_Curl_Virus|healthy|"
    "Tomato_mosaic_virus",
}
NAMES = [f"{crop}___{kind}" for crop, kinds in PLANTVILLAGE.items() for kind in kinds.split("|")]
APPLELEAF9 = (
    "Alternaria leaf spot|Brown spot|Frogeye leaf spot|Grey spot|Health|Mosaic|Powdery mildew|Rust|"
    "Scab"
).split("|")


@pytest.fixture(scope="module")
def ours():
    return leafsight.load().labels


def test_plantvillages_names_are_ours_for_every_crop_that_we_have(ours):
    matched = match_labels(NAMES, ours)
    assert len(set(matched.values())) == 31
    unmatched = {crop_of(name) for name in NAMES if name not in matched}
    assert unmatched == {"blueberry", "peach", "raspberry", "soybean", "squash"}
    assert matched["Apple___Black_rot"] == "apple___frogeye_leaf_spot"


def test_plantdocs_plain_leaves_are_healthy():
    assert [is_healthy(name) for name in ("Apple leaf", "grape leaf", "Apple rust leaf")] == [
        *(True, True, False)
    ]
    assert crop_of("Bell_pepper leaf spot") == "pepper"
    assert describe("Apple Scab Leaf") == describe("apple___scab")


def test_names_without_a_crop_mean_apple_only_in_appleleaf9(ours):
    assert len(match_labels(APPLELEAF9, ours)) == 9
    assert match_labels(["Rust", "Health"], ours) == {}
    assert match_labels(["Rust"], ours, "appleleaf9") == {"Rust": "apple___rust"}


def test_a_model_keeps_its_own_spelling():
    assert match_labels(["apple___scab"], APPLELEAF9) == {"apple___scab": "Scab"}
    assert match_labels(["Rust"], ["Health", "Rust"], "appleleaf9") == {"Rust": "Rust"}
    assert match_labels(["Apple leaf"], NAMES) == {"Apple leaf": "Apple___healthy"}


@pytest.mark.parametrize("asked", ["corn", "Corn_(maize)", "maize"])
def test_a_crop_is_found_under_any_of_its_names(asked):
    assert find_crop(asked, [*NAMES, "Corn_(maize)___Smut"]) == "corn"
    with pytest.raises(UsageError, match="It knows: apple"):
        find_crop(asked, ["apple___rust"])
