"""One verdict for several photos of one plant."""

from collections.abc import Sequence
from dataclasses import replace

from leafsight.diagnosis.results import NOTHING_SEEN, Diagnosis, Health
from leafsight.diagnosis.verdicts import REASONS
from leafsight.support.iteration import grouped
from leafsight.support.text import counted
from leafsight.taxonomy.labels import crop_of, is_healthy, plain_name


def one_verdict(photos: Sequence[Diagnosis]) -> Diagnosis:
    """The verdict of the photo that decides. Nothing is averaged: one sick leaf is enough."""
    readable = [photo for photo in photos if photo.status != "unreadable"]
    if not readable:
        return Diagnosis("unreadable", reason=REASONS["none_readable"], photos=tuple(photos))
    telling = [photo for photo in readable if photo.doubt not in NOTHING_SEEN] or readable
    sure = [photo for photo in telling if photo.status == "ok"]
    sure_sick = [photo for photo in sure if not is_healthy(str(photo.label))]
    maybe_sick = [
        photo
        for photo in telling
        if not is_healthy(str(photo.label)) or photo.doubt not in (None, "close_call")
    ]
    sick = [photo for photo in telling if photo.health == "sick"]
    verdict = _best_supported(sure_sick or sick or maybe_sick or sure or telling)
    crops = {crop_of(str(photo.label)) for photo in sure}
    if len(crops) > 1:
        verdict = _disputed(verdict, REASONS["different_crops"], sure)
    elif len({photo.label for photo in sure_sick}) > 1:
        verdict = _disputed(verdict, REASONS["different_conditions"], sure_sick)
    elif sure and verdict.status != "ok":
        reason = REASONS["not_all_healthy"].format(reason=verdict.reason)
        verdict = replace(verdict, reason=reason)
    return replace(verdict, path=None, focus=None, heatmap=None, heat=None, photos=tuple(photos))


def _by_label(photos: Sequence[Diagnosis]) -> list[list[Diagnosis]]:
    """The label with the most confidence behind it comes first."""
    surest_first = sorted(photos, key=lambda photo: (-(photo.confidence or 0), photo.label))
    groups = grouped(surest_first, lambda photo: photo.label)
    return sorted(groups.values(), key=lambda group: -sum(p.confidence or 0 for p in group))


def _best_supported(photos: Sequence[Diagnosis]) -> Diagnosis:
    return _by_label(photos)[0][0]


def _disputed(verdict: Diagnosis, reason: str, photos: Sequence[Diagnosis]) -> Diagnosis:
    found = "; ".join(
        f"{plain_name(str(group[0].label))} in {counted(len(group), 'photo')}"
        for group in _by_label(photos)
    )
    same_crop = all(photo.crop == verdict.crop for photo in photos)
    crop = verdict.crop if same_crop else None
    health: Health = "sick" if verdict.health == "sick" else "unknown"
    return replace(
        verdict,
        status="unsure",
        doubt="photos_disagree",
        reason=reason.format(found=found),
        health=health,
        crop=crop,
        shortlist=tuple(str(group[0].label) for group in _by_label(photos)),
    )
