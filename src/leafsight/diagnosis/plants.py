"""One verdict for several photos of one plant."""

from collections.abc import Sequence
from dataclasses import replace

from leafsight.diagnosis.results import NOTHING_SEEN, Diagnosis, Health
from leafsight.diagnosis.sentences import Sentence
from leafsight.diagnosis.verdicts import summary_of
from leafsight.support.iteration import grouped
from leafsight.taxonomy.labels import crop_of, is_healthy


def one_verdict(photos: Sequence[Diagnosis]) -> Diagnosis:
    """The verdict of the photo that decides. Nothing is averaged: one sick leaf is enough."""
    readable = [photo for photo in photos if photo.status != "unreadable"]
    if not readable:
        return Diagnosis("unreadable", coded_reason=Sentence("none_readable"), photos=tuple(photos))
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
    found = tuple(str(group[0].label) for group in _by_label(sure_sick))
    if len({crop_of(str(photo.label)) for photo in sure}) > 1:
        verdict, found = _of_different_crops(verdict, sure), ()
    elif len(found) > 1:
        summary = Sentence("several", verdict.crop, found)
        verdict = replace(verdict, shortlist=found, coded_summary=summary)
    elif verdict.health == "healthy" and len(readable) < len(photos):
        verdict = replace(
            verdict,
            status="unsure",
            doubt="photo_missing",
            coded_reason=Sentence("photo_missing"),
            health="unknown",
            summary=None,
            coded_summary=summary_of(verdict.crop, "unknown", ()),
        )
    elif sure and verdict.status != "ok":
        reason = Sentence("not_all_healthy", cause=verdict.coded_reason)
        verdict = replace(verdict, coded_reason=reason)
    verdict = replace(verdict, path=None, focus=None, heatmap=None, heat=None, view=None)
    return replace(verdict, found=found, photos=tuple(photos))


def _by_label(photos: Sequence[Diagnosis]) -> list[list[Diagnosis]]:
    """The label with the most confidence behind it comes first."""
    surest_first = sorted(photos, key=lambda photo: (-(photo.confidence or 0), photo.label))
    groups = grouped(surest_first, lambda photo: photo.label)
    return sorted(groups.values(), key=lambda group: -sum(p.confidence or 0 for p in group))


def _best_supported(photos: Sequence[Diagnosis]) -> Diagnosis:
    return _by_label(photos)[0][0]


def _of_different_crops(verdict: Diagnosis, photos: Sequence[Diagnosis]) -> Diagnosis:
    groups = _by_label(photos)
    labels = tuple(str(group[0].label) for group in groups)
    health: Health = "sick" if verdict.health == "sick" else "unknown"
    return replace(
        verdict,
        status="unsure",
        doubt="photos_disagree",
        coded_reason=Sentence("different_crops", labels=labels, counts=tuple(map(len, groups))),
        health=health,
        crop=None,
        shortlist=labels,
    )
