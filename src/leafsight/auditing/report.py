"""An audit's findings in words, for the terminal and for the page."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from leafsight.auditing.checks import FEWEST_TO_TRUST, TINY_SIDE
from leafsight.auditing.findings import Findings
from leafsight.diagnosis.heatmaps import jpeg_bytes
from leafsight.errors import PhotoError
from leafsight.photos.decoding import read_photo
from leafsight.support.html import write_page
from leafsight.support.text import certainty, counted, percent, printable, text_table

_ENTRIES_IN_TERMINAL, _ENTRIES_ON_PAGE, _PHOTOS_AN_ENTRY = 10, 60, 6
_THUMBNAIL_SIDE = 240


@dataclass(frozen=True)
class Section:
    title: str
    advice: str
    entries: list[tuple[list[str], str]]  # Some photos, and a remark on them.


def root_of(data: Path) -> Path:
    """The folder that photos are named from."""
    return (data if data.is_dir() else data.parent).resolve()


def audit_text(findings: Findings, root: Path) -> str:
    sections = _sections(findings)
    classes = [(label, f"{count:,}") for label, count in findings.class_counts.items()]
    parts = [
        text_table([("class", "photos"), *classes]),
        text_table([("check", "found"), *((s.title, f"{len(s.entries):,}") for s in sections)]),
        "\n".join(map(printable, _remarks(findings))),
    ]
    for section in (section for section in sections if section.entries):
        lines = [f"{section.title}. {section.advice}"]
        for paths, remark in section.entries[:_ENTRIES_IN_TERMINAL]:
            names = [_short(path, root) for path in paths[:_PHOTOS_AN_ENTRY]]
            names += [f"{len(paths) - len(names):,} more"] * (len(paths) > len(names))
            lines.append(f"  {' = '.join(names)}  {remark}".rstrip())
        if (more := len(section.entries) - _ENTRIES_IN_TERMINAL) > 0:
            lines.append(f"  And {more:,} more: --format json lists them all.")
        parts.append("\n".join(map(printable, lines)))
    return "\n\n".join(parts)


def write_audit_report(file: Path, findings: Findings, root: Path) -> None:
    write_page(
        file,
        "audit.html",
        findings=findings,
        remarks=list(_remarks(findings)),
        sections=_sections(findings),
        most_entries=_ENTRIES_ON_PAGE,
        most_photos=_PHOTOS_AN_ENTRY,
        short=lambda path: _short(path, root),
        thumbnail=_thumbnail,
    )


def _sections(findings: Findings) -> list[Section]:
    def groups(title: str, advice: str, found: list[list[str]]) -> Section:
        return Section(title, advice, [(paths, "") for paths in found])

    def singles(title: str, advice: str, found: list[str]) -> Section:
        return groups(title, advice, [[path] for path in found])

    doubts = [
        ([d.path], f"Labelled {d.label}, like {d.suggested} ({certainty(d.suggested_probability)})")
        for d in findings.doubtful_labels
    ]
    faults = [([path], reason) for path, reason in findings.unreadable_reasons.items()]
    return [
        Section("Doubtful labels", "Most doubtful first. Look before you change one.", doubts),
        groups(
            "Copies with different labels",
            "At most one of the labels is right.",
            findings.duplicates_with_different_labels,
        ),
        groups(
            "Copies across splits",
            "Training leaves the held-out ones out of its scores.",
            findings.duplicates_across_splits,
        ),
        groups("All sets of copies", "Training keeps each in one split.", findings.duplicates),
        Section("Unreadable", "Training leaves them out.", faults),
        singles("Tiny", f"A side is under {TINY_SIDE} pixels.", findings.tiny),
        singles("Dark", "No part of the photo is well lit.", findings.dark),
        singles("Blurred", "No part of the photo is sharp.", findings.blurred),
    ]


def _remarks(findings: Findings) -> Iterator[str]:
    yield f"{counted(findings.photos, 'photo')} checked."
    if findings.unlabelled:
        yield f"Without a label, and so checked only as photos: {findings.unlabelled:,}."
    if few := findings.classes_too_small_to_trust:
        yield (
            f"Too few photos to trust a model or its score, with under {FEWEST_TO_TRUST} "
            f"independent ones each: {', '.join(few)}."
        )
    if check := findings.background:
        figures = f"{percent(check.accuracy)} right, against {percent(check.chance)} by chance"
        yield (
            f"The background alone predicts the class: {figures}. A model may learn the setting "
            "and not the disease. Photograph every class in the same places."
            if check.predicts_class
            else f"The background alone says little about the class: {figures}."
        )
    for names in findings.similar_class_names:
        yield f"These names are taken as one class: {', '.join(map(repr, names))}."
    if small := findings.classes_too_small_to_check:
        yield (
            "Checking labels and backgrounds needs two classes with five independent photos each. "
            f"Not checked: {', '.join(small)}."
        )


def _short(path: str, root: Path) -> str:
    return path.removeprefix(os.path.join(root, ""))


def _thumbnail(path: str) -> bytes | None:
    try:
        return jpeg_bytes(read_photo(path, _THUMBNAIL_SIDE))
    except PhotoError:
        return None
