"""A list of labelled photos: which of its columns say what, and the examples that it gives."""

import contextlib
import json
import re
from collections.abc import Collection
from pathlib import Path

from leafsight.datasets.examples import NO_LABEL, SPLIT_NAMES, Example
from leafsight.datasets.listed_photos import find_listed
from leafsight.datasets.tables import Table, csv_table, read_table, read_text
from leafsight.errors import DataError
from leafsight.support.files import write_atomically
from leafsight.support.progress import say
from leafsight.support.text import csv_line, listed
from leafsight.taxonomy.labels import (
    clean_label,
    crop_of,
    label_for,
    means_no_label,
    several_labels,
    unordered_spelling,
)

_OUR_COLUMNS = ("path", "label", "split", "source", "group")
# Where a list has several of these, the first counts.
_PATH = "path filepath imagepath image filename file photo imageid imagename imagefile".split()
_PATH += (
    "imagefilename imgpath imgname imgid img picture photoid photoname imageurl id name".split()
)
_LABEL = ("label", "labels", "class")
# Of these, a list may have only one.
_OTHER_LABEL = "choice choices classname labelname category disease diagnosis condition".split()
_OTHER_LABEL += "classes classid labelid diseasename target tag tags".split()
_OTHER_SPLIT = ("subset", "set", "partition", "dataset")
_FLAGS = {"true": 1, "false": 0, "yes": 1, "no": 0, "": 0}


def read_list(file: Path, labels_needed: bool = True) -> list[Example]:
    """Rows that are marked as unlabelled come back with `NO_LABEL`."""
    table = read_table(file, _is_header)
    columns = columns_of(table)
    names = columns[str(path_column(columns))]
    typed = _labels(file, table, columns)
    splits, blank = _splits(columns), [""] * len(names)
    sources, groups = columns.get("source", blank), columns.get("group", blank)
    rows = list(zip(names, typed, splits or blank, sources, groups, strict=True))
    for (line, _), (name, label, split, *rest) in zip(table.rows, rows, strict=True):
        if "\n" in "".join((label, split, *rest)):
            raise DataError(f"{file}, line {line} or before: a quote is never closed.")
        if problem := _problem(name, label, labels_needed, split if splits else "train"):
            raise DataError(f"{file}, line {line}: {problem}")
    labels = [NO_LABEL if means_no_label(label) else clean_label(label) for label in typed]
    examples: dict[Path, tuple[int, Example]] = {}
    for (line, _), path, label, (name, _, split, source, group) in zip(
        table.rows, find_listed(file, names, labels), labels, rows, strict=True
    ):
        example = Example(path, label, SPLIT_NAMES.get(split.lower()), source, group)
        first_line, first = examples.setdefault(path, (line, example))
        if len({(unordered_spelling(e.label), e.split) for e in (first, example)}) > 1:
            raise DataError(
                f"{file}, lines {first_line} and {line}: {name} is listed with two different "
                "labels or splits."
            )
    return [example for _, example in examples.values()]


def read_saved_list(file: Path) -> list[Example]:
    """What `write_csv_list` wrote, as it is, whether or not the photos are still there."""
    # File names need not be Unicode, and a saved split must name them all the same.
    table = csv_table(file, file.read_text("utf-8-sig", "surrogateescape"), _is_header)
    columns = columns_of(table)
    if not columns.keys() >= set(_OUR_COLUMNS):
        raise DataError(f"{file} is damaged: it lacks some of its columns.")
    rows = zip(*(columns[name] for name in _OUR_COLUMNS), strict=True)
    return [
        Example(Path(p), label, SPLIT_NAMES.get(split), *rest) for p, label, split, *rest in rows
    ]


def write_csv_list(file: Path, examples: list[Example]) -> None:
    rows = ((str(e.path.absolute()), e.label, e.split, e.source, e.group) for e in examples)
    write_atomically(file, csv_line(_OUR_COLUMNS) + "".join(map(csv_line, rows)))


def plain_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).lower()


def path_column(headings: Collection[str]) -> str | None:
    return next((name for name in _PATH if name in headings), None)


def has_label_column(headings: Collection[str]) -> bool:
    return any(name in headings for name in (*_LABEL, *_OTHER_LABEL))


def _is_header(cells: list[str]) -> bool:
    names = set(map(plain_heading, cells)) - {""}
    labelled = len(names) > 2 or has_label_column(names)
    return labelled and bool(path_column(names))


def columns_of(table: Table) -> dict[str, list[str]]:
    places = reversed(list(enumerate(map(plain_heading, table.header))))
    return {name: table.column(place) for place, name in places}


def _problem(name: str, label: str, label_needed: bool, split: str) -> str | None:
    if not name or (label_needed and not label):
        return f"the {'label' if name else 'path'} is empty."
    if re.search("[\x00-\x1f]", label):
        return f"the label {label!r} holds a control character."
    if split.lower() not in SPLIT_NAMES:
        return f"the split is {split!r}. Give every row train, val or test, or none."
    return None


def _splits(columns: dict[str, list[str]]) -> list[str] | None:
    if "split" in columns:
        return columns["split"] if any(columns["split"]) else None
    others = (columns[name] for name in _OTHER_SPLIT if name in columns)
    return next((cells for cells in others if any(c.lower() in SPLIT_NAMES for c in cells)), None)


def _labels(file: Path, table: Table, columns: dict[str, list[str]]) -> list[str]:
    main = [name for name in _LABEL if name in columns][:1]
    others = [name for name in _OTHER_LABEL if name in columns]
    named = [name for name in main + others if not _numbered(columns[name])] or main or others
    # A class's own column may have such a name as "disease".
    if (
        not main
        and all(_binary(columns[name]) for name in others)
        and (hot := _one_hot(file, table))
    ):
        return hot
    if not named or (len(named) > 1 and named[0] not in main):
        doubt = f"Both {named[0]} and {named[1]} could" if named else "No column seems to"
        raise DataError(
            f"{doubt} hold the labels of {file}. Its columns are {listed(table.header)}. Name one "
            "of them label, or give each class a column of 0 and 1."
        )
    labels = [_choices(cell) for cell in columns[named[0]]]
    if _numbered(labels):
        return _with_names(file, labels)
    crops = columns.get("crop", [])
    if not main and len(set(crops)) > 1 and not any(map(crop_of, labels)):
        pairs = zip(crops, labels, strict=True)
        return [label_for(crop, label) if crop and label else label for crop, label in pairs]
    return labels


def _numbered(cells: list[str]) -> bool:
    return all(cell.isdecimal() for cell in cells if cell)


def _flag(cell: str) -> float | None:
    with contextlib.suppress(ValueError):
        number = float(_FLAGS.get(cell.lower(), cell.replace(",", ".")))
        return number if number in (0, 1) else None
    return None


def _binary(cells: list[str]) -> bool:
    """Mostly so: a slip in one cell must not make a class vanish."""
    filled = [cell for cell in cells if cell]
    return 2 * sum(_flag(cell) is not None for cell in filled) > len(filled)


def _one_hot(file: Path, table: Table) -> list[str] | None:
    """From columns of 0 and 1, one for each class, as Roboflow and Kaggle write them."""
    skipped = {*_PATH, *_OUR_COLUMNS, ""}
    classes = {
        place: heading
        for place, heading in enumerate(table.header)
        if plain_heading(heading) not in skipped and _binary(table.column(place))
    }
    if len(classes) < 2:
        return None
    labels = []
    for line, cells in table.rows:
        flags = {name: _flag(cells[place]) for place, name in classes.items()}
        if odd := [name for name, flag in flags.items() if flag is None]:
            raise DataError(f"{file}, line {line}: the column {odd[0]!r} holds neither 0 nor 1.")
        labels.append(several_labels(name for name, flag in flags.items() if flag))
    return labels


def _choices(cell: str) -> str:
    """Label Studio writes several choices as JSON."""
    with contextlib.suppress(ValueError, TypeError, KeyError):
        return several_labels(json.loads(cell)["choices"]) if cell.startswith("{") else cell
    return cell


def _with_names(file: Path, labels: list[str]) -> list[str]:
    """Numbers take their names from a file beside the list, where there is one."""
    numbers = {int(label) for label in labels if label}
    maps = {
        beside: names
        for beside in sorted(file.parent.iterdir())
        if re.search(r"(label|class|name|map|categor).*\.(json|txt)$", beside.name.lower())
        and numbers
        and numbers <= (names := _name_map(beside, numbers)).keys()
    }
    if not maps:
        return labels
    (first, names), *others = maps.items()
    if rivals := [path for path, other in others if any(other[n] != names[n] for n in numbers)]:
        raise DataError(
            f"{first} and {rivals[0]} name the numbers in {file} differently. Move one."
        )
    say(f"Took the classes' names from {first}.")
    return [names[int(label)] if label else label for label in labels]


def _name_map(file: Path, numbers: set[int]) -> dict[int, str]:
    """Numbers to names, names to numbers, or names in order. Empty for any other file."""
    with contextlib.suppress(DataError, OSError, ValueError, TypeError, AttributeError):
        text = read_text(file)
        names = json.loads(text) if file.suffix.lower() == ".json" else text.strip().splitlines()
        if isinstance(names, list):
            # Only the first or the last number tells whether they count from 0 or from 1.
            first = 0 if 0 in numbers else 1 if len(names) in numbers else None
            return {} if first is None else {n: name.strip() for n, name in enumerate(names, first)}
        if all(isinstance(value, int) for value in names.values()):
            return {number: name for name, number in names.items()}
        return {int(number): name.strip() for number, name in names.items()}
    return {}
