"""Why there is no answer, in words. The page that runs in a browser fills in the same ones."""

REASONS = {
    "dark": "The photo is too dark. Take it again in daylight.",
    "blurred": "The photo is blurred or blank. Focus on the leaf and hold still.",
    "no_leaf": "No leaf was seen. Let one leaf fill most of the photo.",
    "unknown_crop": "This looks like a plant that the model does not know.",
    "wrong_crop": "This does not look like a leaf of {crop}. Check the crop.",
    "unfamiliar": (
        "This is unlike the photos that the model learned from: it may be another crop or "
        "condition, or no leaf. Let one leaf fill most of the photo."
    ),
    "no_healthy_class": (
        "The model has never seen healthy {crop}, so it cannot tell whether this leaf is sick at "
        "all."
    ),
    "barely_healthy": "It looks healthy, but not clearly enough to rule out a disease.",
    "weak_signs": "The signs are too weak to tell. Photograph the leaf from closer.",
    "partly_sure": "{sure} is there. The only doubt is whether {rest} is there too.",
    "close_call": (
        "Too close to call between {first} and {second}. Photograph the clearest marks from closer."
    ),
    "none_readable": "No photo could be read.",
    "different_crops": "The photos seem to be of different crops ({found}).",
    "different_conditions": "The photos show more than one condition ({found}).",
    "not_all_healthy": "Not every leaf is clearly healthy. {reason}",
}
