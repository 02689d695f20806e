"""A CSV list of photos: ours (`path,label,split,source,group`) or Kaggle's (`image,labels`)."""

import csv
import io
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from leafsight.datasets.examples import SPLIT_NAMES, Example
from leafsight.errors import DataError
from leafsight.photos.finding import subfolders
from leafsight.support.files import write_atomically
from leafsight.support.text import csv_line, unguard_cell
from leafsight.taxonomy.labels import clean_label

# Where a list has several of a column's names, the first counts.
COLUMNS = {
    "path": ("path", "filepath", "imagepath", "image", "filename", "file", "photo", "imageid"),
    "label": ("label", "labels", "class"),
    "split": ("split",),
    "source": ("source",),
    "group": ("group",),
}
_LINES_BEFORE_HEADER = 20
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def read_csv_list(file: Path) -> list[Example]:
    rows = list(_rows(file))
    root = _photo_folder(file, [row["path"] for _, row in rows])
    has_splits = any(row["split"] for _, row in rows)
    examples: dict[Path, tuple[int, Example]] = {}
    for line, row in rows:
        path = Path(os.path.normpath(root / row["path"]))
        if problem := _problem(row, path, has_splits):
            raise DataError(f"{file}, line {line}: {problem}")
        split = SPLIT_NAMES.get(row["split"].lower())
        example = Example(path, clean_label(row["label"]), split, row["source"], row["group"])
        first_line, first = examples.setdefault(path, (line, example))
        if replace(first, source=example.source, group=example.group) != example:
            raise DataError(
                f"{file}, lines {first_line} and {line}: {row['path']} is listed with two "
                "different labels or splits."
            )
    return [example for _, example in examples.values()]


def read_saved_list(file: Path) -> list[Example]:
    """What `write_csv_list` wrote, whether or not the photos are still there."""
    return [
        Example(Path(r["path"]), r["label"], SPLIT_NAMES.get(r["split"]), r["source"], r["group"])
        for _, r in _rows(file)
    ]


def write_csv_list(file: Path, examples: list[Example]) -> None:
    rows = ((str(e.path.absolute()), e.label, e.split, e.source, e.group) for e in examples)
    write_atomically(file, csv_line(COLUMNS) + "".join(map(csv_line, rows)))


def _problem(row: dict[str, str], path: Path, has_splits: bool) -> str | None:
    words = row["label"] + row["source"]
    if _NOT_UTF8.search(words) or (_NOT_UTF8.search(row["path"]) and not os.path.exists(path)):
        return "the text is not UTF-8. Save the list as 'CSV UTF-8'."
    if not row["path"] or not row["label"]:
        return f"the {'label' if row['path'] else 'path'} is empty."
    if re.search("[\x00-\x1f]", row["label"]):
        return f"the label {row['label']!r} holds a control character."
    if has_splits and row["split"].lower() not in SPLIT_NAMES:
        return f"the split is {row['split']!r}. Give every row train, val or test, or none."
    return None


def _rows(file: Path) -> Iterator[tuple[int, dict[str, str]]]:
    # File names need not be Unicode, and a saved split must name them all the same.
    text = file.read_text(encoding="utf-8-sig", errors="surrogateescape")
    lines = io.StringIO(text).readlines()
    start, delimiter, header = _find_header(file, lines)
    positions = _positions(header)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            line = start + reader.line_num
            cells = [unguard_cell(cell.strip()) for cell in cells]
            if not any(cells) or _positions(cells) == positions:
                continue  # Blank, or the header again where two lists were joined.
            if any(cells[len(header) :]):
                raise DataError(
                    f"{file}, line {line}: more cells than the header has. "
                    f"Put quotes around a name that holds {delimiter!r}."
                )
            cells += [""] * len(header)
            row = {name: cells[positions[name]] if name in positions else "" for name in COLUMNS}
            if "\n" in row["label"] + row["split"] + row["source"] + row["group"]:
                raise DataError(f"{file}, line {line} or before: a quote is never closed.")
            if "\\" in row["path"] and not os.path.exists(file.parent / row["path"]):
                row["path"] = row["path"].replace("\\", "/")
            yield line, row
    except csv.Error as error:
        raise DataError(f"{file}, line {start + reader.line_num}: {error}.") from error


def _find_header(file: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_LINES_BEFORE_HEADER], 1):
        for delimiter in ",;\t|":
            header = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter), [])
            if {"path", "label"} <= _positions(header).keys():
                return number, delimiter, header
    raise DataError(
        f"{file} has no header row with the columns path and label (or image and labels). "
        "A list must be saved as 'CSV UTF-8'."
    )


def _positions(header: list[str]) -> dict[str, int]:
    names = [re.sub(r"[\W_]", "", cell).lower() for cell in header]
    return {
        column: names.index(found[0])
        for column, aliases in COLUMNS.items()
        if (found := [alias for alias in aliases if alias in names])
    }


def _photo_folder(file: Path, names: list[str]) -> Path:
    """The list's own folder or, as Kaggle lays data out, the one beside it that has the photos."""
    sample = [name for name in names[:: len(names) // 200 + 1] if name]

    def found_in(folder: Path) -> int:
        return sum(os.path.isfile(folder / name) for name in sample)

    own = file.parent.resolve()
    if 2 * found_in(own) >= len(sample):
        return own
    found = {folder: found_in(folder) for folder in (own, *subfolders(own))}
    most = max(found.values())
    if not most:
        raise DataError(
            f"The photos in {file}, such as {sample[0]}, are neither beside it nor in a folder "
            "beside it."
        )
    best = [folder for folder, count in found.items() if count == most]
    best = [folder for folder in best if folder.name == f"{file.stem}_images"] or best
    if len(best) > 1:
        raise DataError(
            f"Both {best[0]} and {best[1]} hold the photos in {file}. Put the folder in each path."
        )
    return best[0]
