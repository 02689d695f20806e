"""From a model's reading of a photo to an answer that goes as deep as the evidence does."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leafsight.diagnosis.model_file import Thresholds
from leafsight.diagnosis.results import (
    NOTHING_SEEN,
    Candidate,
    Diagnosis,
    Doubt,
    Health,
    Reading,
)
from leafsight.taxonomy.conditions import short_name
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

# The page that runs in a browser fills in the same sentences.
REASONS = {
    "dark": "The photo is too dark. Take it again in daylight.",
    "blurred": "The photo is blurred or blank. Focus on the leaf and hold still.",
    "no_leaf": "No leaf was seen. If there is one, photograph it from closer.",
    "unknown_crop": "This looks like a plant that the model does not know.",
    "wrong_crop": "The model does not recognise this as a leaf of {crop}. Check the crop.",
    "unfamiliar": (
        "This is unlike the photos that the model learned from. It may be another crop or "
        "condition, or a kind of photo that is new to it."
    ),
    "no_healthy_class": (
        "The model has never seen healthy {crop}, so it cannot tell whether this leaf is sick at "
        "all."
    ),
    "barely_healthy": "It looks healthy, but not clearly enough to rule out a disease.",
    "unnamed_marks": "It looks sick, but like none of the diseases that the model knows.",
    "suspect_marks": "It looks healthy as a whole, but one part does not. Photograph that part.",
    "weak_signs": "The signs are too weak to tell.",
    "partly_sure": "{sure} is there. The only doubt is whether {rest} is there too.",
    "close_call": "Too close to call between {first} and {second}.",
    "which_crop": "Too close to call between {first} and {second}. Naming the crop would help.",
    "none_readable": "No photo could be read.",
    "different_crops": "The photos seem to be of different crops ({found}).",
    "photo_missing": "The leaves that were read look healthy, but not every photo was read.",
    "not_all_healthy": "Not every leaf is clearly healthy. {reason}",
}
SUMMARIES = {
    "crop_only": "{crop}; it may be healthy or sick",
    "unknown": "{subject}, perhaps with something that I don't know",
    "one": "{subject}: perhaps {last}",
    "few": "{subject}: {names} or {last}",
    "several": "{subject}: {names} and {last}",
    "many": "{subject}: perhaps {names} or {last}",
}
TOP_COUNT = 3

Objection = tuple[Doubt, str]


class Judge:
    """One model's rules, for one crop or for all."""

    def __init__(self, labels: Sequence[str], thresholds: Thresholds, crop: str | None) -> None:
        self._labels, self._thresholds = labels, thresholds
        self._crop = None if crop is None else find_crop(crop, labels)
        self._crops = np.array([crop_of(label) for label in labels])
        self._other = np.array([is_other(label) for label in labels])
        self.no_leaf = np.array([is_no_leaf(label) for label in labels])
        self.healthy = np.array([is_healthy(label) for label in labels])
        self.allowed = ~self._other & ((self._crops == self._crop) | (self._crop is None))
        self._with_healthy = set(self._crops[self.healthy].tolist())
        self._without_healthy = crops_without_healthy(labels)

    def verdict(self, reading: Reading) -> Diagnosis:
        believed = probabilities = reading.probabilities.astype(float)
        if self._crop:
            odds = np.where(self.allowed | self.no_leaf, self._thresholds.named_crop_odds, 1)
            believed = _normalised(believed * odds)
            weights = np.where(self.allowed, 1, self._thresholds.other_crops_weight)
            probabilities = _normalised(probabilities * weights)
        order = np.argsort(-probabilities, kind="stable")
        ranked = order[self.allowed[order]]
        top = tuple(
            Candidate(self._labels[i], round(float(probabilities[i]), 6))
            for i in ranked[:TOP_COUNT]
        )
        label, confidence = top[0].label, top[0].probability
        objection = self._doubt_of_photo(reading) or self._doubt_of_subject(reading, believed)
        if objection and objection[0] in NOTHING_SEEN:
            return Diagnosis("unsure", label, confidence, top, objection[1], objection[0])
        health = self._health(reading, probabilities, top[0], familiar=not objection)
        crop = None if objection and objection[0] != "unfamiliar" else self._crop
        if not objection and not self._crop:
            likeliest = self._crops[ranked[0]]
            share = probabilities[self.allowed & (self._crops == likeliest)].sum()
            crop = likeliest if share >= self._thresholds.for_crop else None
        strange = objection is not None
        if not (objection := objection or self._doubt_of_condition(top, health)):
            if self._knows_healthy(label) and not is_healthy(label):
                health = "sick"
            return Diagnosis(
                "ok", label, confidence, top, health=health, crop=crop_of(label), shortlist=(label,)
            )
        shortlist = self._shortlist(probabilities, ranked, health)
        unknown = strange or is_healthy(label)
        return Diagnosis(
            "unsure",
            label,
            confidence,
            top,
            reason=objection[1],
            doubt=objection[0],
            health=health,
            crop=crop,
            shortlist=shortlist,
            summary=summary_of(crop, health, () if unknown else shortlist),
        )

    def _doubt_of_photo(self, reading: Reading) -> Objection | None:
        if reading.brightness < self._thresholds.brightness:
            return "dark", REASONS["dark"]
        if reading.sharpness < self._thresholds.sharpness:
            return "blurred", REASONS["blurred"]
        return None

    def _doubt_of_subject(self, reading: Reading, shares: NDArray[np.float64]) -> Objection | None:
        if shares[self._other].sum() > shares[~self._other].max():
            if self.no_leaf[np.argmax(shares * self._other)]:
                return "no_leaf", REASONS["no_leaf"]
            return "unknown_crop", REASONS["unknown_crop"]
        if self._crop and shares[self.allowed].sum() < 0.5:
            return "wrong_crop", REASONS["wrong_crop"].format(crop=self._crop)
        if reading.novelty > self._thresholds.novelty:
            return "unfamiliar", REASONS["unfamiliar"]
        return None

    def _health(
        self, reading: Reading, probabilities: NDArray[np.float64], best: Candidate, familiar: bool
    ) -> Health:
        """A model's `sickness` output holds for any crop. Without one, its labels must tell."""
        if not self._knows_healthy(best.label):
            return "unknown"
        if reading.sickness is None:
            sickness = probabilities[self.allowed & ~self.healthy].sum() if familiar else 0.0
            soundness = best.probability
        else:
            sickness, soundness = reading.sickness, 1 - reading.sickness
        if familiar and is_healthy(best.label) and soundness >= self._thresholds.healthy_confidence:
            return "healthy"
        return "sick" if sickness >= self._thresholds.for_sick else "unknown"

    def _knows_healthy(self, label: str) -> bool:
        return crop_of(label) in self._with_healthy

    def _doubt_of_condition(self, top: Sequence[Candidate], health: Health) -> Objection | None:
        best, needed = top[0], self._thresholds.confidence
        if (crop := crop_of(best.label)) in self._without_healthy:
            return "no_healthy_class", REASONS["no_healthy_class"].format(crop=crop)
        if is_healthy(best.label) and health == "sick":
            return "unfamiliar", REASONS["unnamed_marks"]
        if best.probability >= needed:
            barely = is_healthy(best.label) and health != "healthy"
            return ("close_call", REASONS["barely_healthy"]) if barely else None
        if len(top) == 1:
            return "close_call", REASONS["weak_signs"]
        same_crop = crop == crop_of(top[1].label)
        part, whole = sorted((joined_conditions(c.label) for c in top[:2]), key=len)
        joins = same_crop and whole[: len(part)] == part != whole
        if joins and best.probability + top[1].probability >= needed:
            sure, rest = " and ".join(part).capitalize(), " and ".join(whole[len(part) :])
            return "close_call", REASONS["partly_sure"].format(sure=sure, rest=rest)
        reason = REASONS["close_call" if same_crop else "which_crop"]
        first, second = plain_name(best.label), plain_name(top[1].label)
        return "close_call", reason.format(first=first, second=second)

    def _shortlist(
        self, probabilities: NDArray[np.float64], ranked: NDArray[np.intp], health: Health
    ) -> tuple[str, ...]:
        if health != "unknown":
            ranked = ranked[self.healthy[ranked] == (health == "healthy")]
        shares = probabilities[ranked]
        kept = shares >= self._thresholds.shortlist * shares[:1]
        return tuple(self._labels[i] for i in ranked[kept])


def summary_of(crop: str | None, health: Health, suspects: Sequence[str]) -> str | None:
    """What is sure although the condition is not, such as "Corn, sick: rust or blight"."""
    if health == "unknown":
        return crop and SUMMARIES["crop_only"].format(crop=crop.capitalize())
    subject = (f"{crop}, {health}" if crop else health).capitalize()
    if health == "healthy":
        return subject
    suspects = [label for label in suspects if crop in (None, crop_of(label))]
    if not suspects:
        return SUMMARIES["unknown"].format(subject=subject)
    *names, last = (short_name(label, with_crop=not crop) for label in suspects[:TOP_COUNT])
    form = "one" if not names else "few" if len(suspects) <= TOP_COUNT else "many"
    return SUMMARIES[form].format(subject=subject, names=", ".join(names), last=last)


def _normalised(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    return weights / float(weights.sum())
