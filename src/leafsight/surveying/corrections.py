"""The labels that a user has given to a trip's photos, in place of the model's."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from leafsight.datasets.lists import columns_of, path_column, plain_heading
from leafsight.datasets.tables import read_table
from leafsight.diagnosis.results import Candidate, Diagnosis, Doubt
from leafsight.errors import DataError
from leafsight.support.progress import say
from leafsight.support.text import listed, printable
from leafsight.surveying.trip import Shot
from leafsight.taxonomy.labels import (
    crop_of,
    crops_in,
    is_healthy,
    is_no_leaf,
    is_other,
    label_for,
    match_labels,
)

_LABEL = ("label", "correction", "diagnosis", "condition")


def with_corrections(shots: Sequence[Shot], file: Path, root: Path) -> list[Shot]:
    """Photos are known by the end of their path, so the trip's folder may have moved."""
    table = read_table(file, _is_header)
    columns = columns_of(table)
    names = columns[str(path_column(columns))]
    labels = next(columns[name] for name in _LABEL if name in columns)
    by_ending: dict[tuple[str, ...], list[Path]] = {}
    for shot in shots:
        for ending in _endings(str(shot.path)):
            by_ending.setdefault(ending, []).append(shot.path)
    inside = {_endings(str(shot.path.relative_to(root)))[0] for shot in shots}
    corrected: dict[Path, str] = {}
    for (line, _), name, label in zip(table.rows, names, labels, strict=True):
        if not label:
            continue
        if printable(label) != label:
            raise DataError(f"{file}, line {line}: the label {label!r} holds a control character.")
        # Cameras repeat their file names, so the folders within the trip must fit too.
        endings = _endings(name)
        fits = [end for end in endings if end in by_ending and (end == endings[0] or end in inside)]
        if not fits or len(by_ending[fits[0]]) > 1:
            fault = "fits several photos" if fits else "is not a photo"
            raise DataError(f"{file}, line {line}: {name} {fault} of this trip.")
        if corrected.setdefault(by_ending[fits[0]][0], label) != label:
            raise DataError(f"{file}, line {line}: {name} is given a second, different label.")
    return [replace(shot, correction=corrected.get(shot.path, shot.correction)) for shot in shots]


def in_model_spelling(shots: Sequence[Shot], labels: list[str], crop: str | None) -> list[Shot]:
    """A bare "scab" takes the plant's crop, or the only one of the model's that has it."""

    def spelled(typed: str, own_crop: str | None) -> str:
        crops = [own_crop] if own_crop else crops_in(labels)
        forms = {label_for(name, typed) for name in crops}
        found = match_labels([typed], labels) or match_labels(forms, labels)
        if len(set(found.values())) > 1:
            raise DataError(
                f"The correction {typed!r} could be {listed(sorted(found.values()), 3)}. Write "
                "the whole label, or add --crop."
            )
        return next(iter(found.values()), label_for(own_crop, typed) if own_crop else typed)

    asked = {(shot.correction, shot.crop or crop) for shot in shots if shot.correction}
    meant = {pair: spelled(*pair) for pair in asked}
    if new := sorted(set(meant.values()) - set(labels)):
        say(f"Counted labels that the model does not have as conditions too: {listed(new)}.")
    return [replace(s, correction=meant.get((s.correction or "", s.crop or crop))) for s in shots]


def corrected_verdict(label: str) -> Diagnosis:
    top = (Candidate(label, 1.0),)
    if is_other(label):
        doubt: Doubt = "no_leaf" if is_no_leaf(label) else "unknown_crop"
        return Diagnosis("unsure", label, 1.0, top, "Marked as no leaf of this crop.", doubt)
    return Diagnosis(
        "ok",
        label,
        1.0,
        top,
        health="healthy" if is_healthy(label) else "sick",
        crop=crop_of(label),
        shortlist=(label,),
    )


def _is_header(cells: list[str]) -> bool:
    names = set(map(plain_heading, cells))
    return bool(path_column(names)) and not names.isdisjoint(_LABEL)


def _endings(path: str) -> list[tuple[str, ...]]:
    """The longest first."""
    parts = PurePosixPath(unicodedata.normalize("NFC", path).replace("\\", "/")).parts
    return [parts[start:] for start in range(len(parts))]
