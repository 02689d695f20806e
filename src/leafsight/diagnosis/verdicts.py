"""From a model's reading of a photo to an answer, or to the reason why there is none."""

from collections.abc import Sequence

import numpy as np

from leafsight.diagnosis.model_file import Thresholds
from leafsight.diagnosis.results import Candidate, Diagnosis, Doubt, Reading, Status
from leafsight.taxonomy.labels import (
    crop_of,
    crops_without_healthy,
    find_crop,
    is_healthy,
    is_no_leaf,
    is_other,
    joined_conditions,
    plain_name,
)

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
TOP_COUNT = 3
# Naming a crop makes the others this much less likely. At zero, any leaf would be confident.
OTHER_CROPS_WEIGHT = 0.1


class Judge:
    """One model's rules, for one crop or for all."""

    def __init__(self, labels: Sequence[str], thresholds: Thresholds, crop: str | None) -> None:
        self._labels, self._thresholds = labels, thresholds
        self._crop = None if crop is None else find_crop(crop, labels)
        self._other = np.array([is_other(label) for label in labels])
        self._allowed = ~self._other & [self._crop in (None, crop_of(label)) for label in labels]
        self._without_healthy = crops_without_healthy(labels)

    def verdict(self, reading: Reading) -> Diagnosis:
        probabilities = reading.probabilities.astype(float)
        if self._crop:
            probabilities *= np.where(self._allowed, 1, OTHER_CROPS_WEIGHT)
            probabilities /= probabilities.sum()
        ranked = [i for i in np.argsort(-probabilities, kind="stable") if self._allowed[i]]
        top = tuple(
            Candidate(self._labels[i], round(float(probabilities[i]), 6))
            for i in ranked[:TOP_COUNT]
        )
        doubt, reason = (
            self._doubt_of_photo(reading)
            or self._doubt_of_subject(reading)
            or self._doubt_of_condition(top)
            or (None, None)
        )
        status: Status = "unsure" if doubt else "ok"
        return Diagnosis(status, top[0].label, top[0].probability, top, reason, doubt)

    def _doubt_of_photo(self, reading: Reading) -> tuple[Doubt, str] | None:
        if reading.brightness < self._thresholds.brightness:
            return "dark", REASONS["dark"]
        if reading.sharpness < self._thresholds.sharpness:
            return "blurred", REASONS["blurred"]
        return None

    def _doubt_of_subject(self, reading: Reading) -> tuple[Doubt, str] | None:
        probabilities = reading.probabilities
        if probabilities[self._other].sum() > probabilities[~self._other].max():
            likeliest = self._labels[int(np.argmax(probabilities * self._other))]
            if is_no_leaf(likeliest):
                return "no_leaf", REASONS["no_leaf"]
            return "unknown_crop", REASONS["unknown_crop"]
        if self._crop and probabilities[self._allowed].sum() < 0.5:
            return "wrong_crop", REASONS["wrong_crop"].format(crop=self._crop)
        if reading.novelty > self._thresholds.novelty:
            return "unfamiliar", REASONS["unfamiliar"]
        return None

    def _doubt_of_condition(self, top: Sequence[Candidate]) -> tuple[Doubt, str] | None:
        best, needed = top[0], self._thresholds.confidence
        if (crop := crop_of(best.label)) in self._without_healthy:
            return "no_healthy_class", REASONS["no_healthy_class"].format(crop=crop)
        for_healthy = self._thresholds.healthy_confidence
        if is_healthy(best.label) and needed <= best.probability < for_healthy:
            return "close_call", REASONS["barely_healthy"]
        if best.probability >= needed:
            return None
        if len(top) == 1:
            return "close_call", REASONS["weak_signs"]
        part, whole = sorted((joined_conditions(c.label) for c in top[:2]), key=len)
        joins = whole[: len(part)] == part != whole and crop == crop_of(top[1].label)
        if joins and best.probability + top[1].probability >= needed:
            sure, rest = " and ".join(part).capitalize(), " and ".join(whole[len(part) :])
            return "close_call", REASONS["partly_sure"].format(sure=sure, rest=rest)
        first, second = plain_name(best.label), plain_name(top[1].label)
        return "close_call", REASONS["close_call"].format(first=first, second=second)
