"""Reading labelled photos from class folders, split folders or a list."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from leafsight.datasets.csv_list import read_csv_list
from leafsight.datasets.examples import SPLIT_NAMES, Example, Split
from leafsight.datasets.sources import with_source
from leafsight.errors import DataError, UsageError
from leafsight.photos.finding import photos_in, photos_under, subfolders
from leafsight.support.progress import say
from leafsight.support.text import counted, printable
from leafsight.taxonomy.labels import (
    as_other,
    clean_label,
    loose_spelling,
    standard_label,
)


def read_examples(data: Path) -> list[Example]:
    """The labelled photos of a folder or a CSV list."""
    return one_spelling_each(read_as_typed(data))


def read_as_typed(data: Path) -> list[Example]:
    if not data.exists():
        raise UsageError(f"{data} does not exist.")
    if data.is_dir():
        examples = with_source(read_class_folders(data.resolve()), data.resolve())
    else:
        examples = read_csv_list(data)
    if not examples:
        raise DataError(
            f"{data} holds no labelled photos. Give a folder with one folder of photos for each "
            "class, or a CSV list."
        )
    return examples


def read_unknown(data: Path) -> list[Example]:
    """Any labelled photos, or a plain folder of photos, under `other___` labels."""
    if data.is_dir() and photos_in(data):
        return [Example(path, as_other("unknown")) for path in photos_under(data.resolve())]
    return [
        replace(
            example,
            label=as_other(example.label),
            # Another list numbers its groups afresh.
            group=example.group and f"unknown:{example.group}",
        )
        for example in read_examples(data)
    ]


def read_class_folders(root: Path) -> list[Example]:
    folders = subfolders(root)
    splits = {f: SPLIT_NAMES[f.name.lower()] for f in folders if f.name.lower() in SPLIT_NAMES}
    if not any(subfolders(folder) for folder in splits):
        if "train" in splits.values():
            raise DataError(f"The split folders in {root} hold no class folders.")
        return _read_classes(root, None)
    for folder in folders:
        if folder not in splits and any(photos_under(folder)):
            raise DataError(
                f"{folder} holds photos, but lies beside split folders and is not named train, "
                "val or test. Move it into one of them, or out of the data."
            )
    _mention_unlabelled(root)
    return [example for folder, split in splits.items() for example in _read_classes(folder, split)]


def _read_classes(parent: Path, split: Split | None) -> list[Example]:
    _mention_unlabelled(parent)
    examples = []
    for folder in subfolders(parent):
        label = clean_label(printable(folder.name))
        # A link back to the parent must not file the other classes under this one.
        visited = {parent.resolve()}
        examples += [Example(path, label, split) for path in photos_under(folder, visited)]
    return examples


def _mention_unlabelled(folder: Path) -> None:
    if loose := photos_in(folder):
        say(f"Left out {counted(len(loose), 'photo')} lying in {folder}, in no class folder.")


def one_spelling_each(examples: list[Example]) -> list[Example]:
    """Labels that mean the same take the commonest of their spellings."""
    counts = Counter(example.label for example in examples)
    commonest: dict[str, str] = {}
    chosen = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        chosen[label] = commonest.setdefault(loose_spelling(standard_label(label)), label)
        if chosen[label] != label:
            say(f"Took the class {label!r} to be {chosen[label]!r}.")
    return [replace(example, label=chosen[example.label]) for example in examples]
