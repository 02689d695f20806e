"""Labelled photos: folders, CSV lists and splits."""

from pathlib import Path

from leafsight.datasets.class_folders import read_class_folders
from leafsight.datasets.csv_list import read_csv_list
from leafsight.datasets.examples import Example
from leafsight.datasets.spellings import one_spelling_each
from leafsight.errors import DataError, UsageError


def read_examples(data: Path) -> list[Example]:
    """The labelled photos of a folder or a CSV list."""
    return one_spelling_each(read_as_typed(data))


def read_as_typed(data: Path) -> list[Example]:
    if not data.exists():
        raise UsageError(f"{data} does not exist.")
    examples = read_class_folders(data.resolve()) if data.is_dir() else read_csv_list(data)
    if not examples:
        raise DataError(
            f"{data} holds no labelled photos. Give a folder with one folder of photos for each "
            "class, or a CSV list."
        )
    return examples
