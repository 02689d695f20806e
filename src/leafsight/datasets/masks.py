"""A list of photos with lesion masks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from leafsight.datasets.examples import SPLIT_NAMES, Example
from leafsight.datasets.listed_photos import find_listed
from leafsight.datasets.lists import columns_of, has_label_column, path_column, plain_heading
from leafsight.datasets.tables import LIST_SUFFIXES, read_table
from leafsight.errors import DataError
from leafsight.photos.decoding import Pixels

NOT_LESION = 3  # Leaf or background, unmarked. 0 is background, 1 sound leaf and 2 lesion.
_MASK = ("mask", "maskpath", "maskfile")


@dataclass(frozen=True)
class MaskedPhoto:
    example: Example  # Its label is its source, so that splits are even over sources.
    mask_file: Path
    severity: float | None  # As listed. A full-size mask may have given it.

    def read_mask(self) -> Pixels:
        try:
            with Image.open(self.mask_file) as image:
                mask = np.asarray(image)
        except (OSError, Image.DecompressionBombError) as error:
            cause = getattr(error, "strerror", None) or "it is damaged, or no picture"
            raise DataError(f"The mask {self.mask_file} cannot be read: {cause}.") from error
        if mask.ndim != 2 or mask.dtype == bool or mask.max() > NOT_LESION:
            raise DataError(
                f"The mask {self.mask_file} must be a palette or grey PNG with the values 0 for "
                "background, 1 for sound leaf, 2 for lesion, and 3 for unmarked."
            )
        return mask.astype(np.uint8)

    def true_severity(self) -> float | None:
        """None where the mask does not outline the leaf."""
        if self.severity is not None:
            return self.severity
        _, sound, lesion, unmarked = np.bincount(self.read_mask().ravel(), minlength=4).tolist()
        return 100 * lesion / (sound + lesion) if sound + lesion and not unmarked else None


def is_mask_list(data: Path) -> bool:
    """A list with a column of masks and none of labels."""
    if data.suffix.lower() not in LIST_SUFFIXES or not data.is_file():
        return False
    try:
        header = read_table(data, _is_header).header
    except DataError:
        return False
    return not has_label_column(list(map(plain_heading, header)))


def read_mask_list(file: Path) -> list[MaskedPhoto]:
    table = read_table(file, _is_header)
    columns, blank = columns_of(table), [""] * len(table.rows)
    names = columns[str(path_column(columns))]
    masks = next(columns[name] for name in _MASK if name in columns)
    splits, sources, groups, severities = (
        columns.get(name, blank) for name in ("split", "source", "group", "severity")
    )
    paths, mask_files = (find_listed(file, listed, blank) for listed in (names, masks))
    photos = []
    for row, (line, _) in enumerate(table.rows):
        if not (names[row] and masks[row]):
            raise DataError(f"{file}, line {line}: the path or the mask is empty.")
        split = SPLIT_NAMES.get(splits[row].lower())
        if any(splits) and not split:
            raise DataError(f"{file}, line {line}: give every row train, val or test, or none.")
        example = Example(paths[row], sources[row], split, sources[row], groups[row])
        severity = _percentage(severities[row], f"{file}, line {line}")
        photos.append(MaskedPhoto(example, mask_files[row], severity))
    if not photos:
        raise DataError(f"{file} holds no photos.")
    return photos


def _is_header(cells: list[str]) -> bool:
    names = set(map(plain_heading, cells))
    return bool(path_column(names)) and not names.isdisjoint(_MASK)


def _percentage(cell: str, place: str) -> float | None:
    try:
        value = float(cell.removesuffix("%").replace(",", ".")) if cell else None
    except ValueError:
        value = -1
    if value is not None and not 0 <= value <= 100:
        raise DataError(f"{place}: the severity {cell!r} is no number from 0 to 100.")
    return value
