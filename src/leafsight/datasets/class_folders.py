"""Telling which level of a tree of folders holds the classes, and which the splits."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from leafsight.datasets.examples import NO_LABEL, Example, Split, split_named
from leafsight.errors import DataError
from leafsight.photos.finding import photos_under
from leafsight.support.iteration import grouped
from leafsight.support.progress import say
from leafsight.support.text import listed, printable
from leafsight.taxonomy.labels import clean_label, label_for, loose_spelling, means_no_label
from leafsight.taxonomy.vocabulary import names_a_condition, names_a_crop

_STORAGE = re.compile(r"(jpeg ?)?(images?|imgs?|photos?|pictures|pics)")
# Words for a version of the photos. The first two are the likeliest to be wanted.
_VERSIONS = (
    "color original colour raw grayscale greyscale segmented augmented augmentation resized "
    "cropped preprocessed masks"
).split()
_WAY_OUT = (
    "Put each class in one folder directly in the data, named like apple___rust if there are "
    "several crops, or give a CSV list with the columns path and label."
)


@dataclass(frozen=True)
class _Folder:
    """A folder that holds photos itself."""

    path: Path
    photos: list[Path]
    split: Split | None
    levels: tuple[Path, ...]  # The folders down to it whose names could be a class.

    def name(self, level: int) -> str:
        return clean_label(printable(self.levels[level].name))


def read_class_folders(root: Path) -> list[Example]:
    """Photos in no class folder come back with `NO_LABEL`."""
    by_folder = grouped(photos_under(root), lambda photo: photo.parent)
    folders = [_folder(root, path, photos) for path, photos in by_folder.items()]
    labelled = [folder for folder in folders if folder.levels]
    _check_splits(folders)
    labelled = _unwrapped(labelled)
    tops = grouped(labelled, lambda folder: folder.name(0))
    _check_no_versions(tops)
    by_crop = bool(tops) and all(names_a_crop(top) and _holds_classes(tops[top]) for top in tops)
    if not by_crop:
        _check_one_level(tops)
    labels = {f.path: label_for(f.name(0), f.name(1)) if by_crop else f.name(0) for f in labelled}
    return [
        Example(photo, labels.get(folder.path, NO_LABEL), folder.split)
        for folder in folders
        for photo in folder.photos
    ]


def _folder(root: Path, path: Path, photos: list[Path]) -> _Folder:
    split, levels = None, []
    for level in [*reversed(path.parents), path][len(root.parts) :]:
        if means_no_label(level.name):
            return _Folder(path, photos, split, ())
        if named := split_named(level.name):
            split = named
        elif not _STORAGE.fullmatch(loose_spelling(level.name)):
            levels.append(level)
    return _Folder(path, photos, split, tuple(levels))


def _check_splits(folders: list[_Folder]) -> None:
    split = next((folder for folder in folders if folder.split), None)
    stray = next((folder for folder in folders if folder.levels and not folder.split), None)
    if split and stray:
        raise DataError(
            f"{stray.path} holds photos in no split, while {split.path} is taken for the "
            f"{split.split} split. Put every class in folders named train, val and test, or none."
        )


def _unwrapped(folders: list[_Folder]) -> list[_Folder]:
    """Without the folders around all classes, which archives add."""
    while len({folder.name(0) for folder in folders}) == 1:
        inner, name = [folder for folder in folders if len(folder.levels) > 1], folders[0].name(0)
        holds_more = len({folder.levels[-1].name for folder in inner}) > 1
        if not holds_more or (names_a_crop(name) and _holds_classes(folders)):
            break
        if names_a_condition(name) and not any(names_a_condition(f.name(-1)) for f in inner):
            break
        say(f"Took the classes from inside {folders[0].levels[0]}.")
        folders = [replace(folder, levels=folder.levels[1:]) for folder in inner]
    return folders


def _holds_classes(folders: list[_Folder]) -> bool:
    """Whether all photos lie in subfolders, some of which are named like conditions."""
    deep = all(len(folder.levels) > 1 for folder in folders)
    return deep and any(names_a_condition(folder.name(1)) for folder in folders)


def _check_no_versions(tops: dict[str, list[_Folder]]) -> None:
    def version(name: str) -> int | None:
        words = loose_spelling(name).split()
        return next((rank for rank, word in enumerate(_VERSIONS) if word in words), None)

    ranks = {name: rank for name in tops if (rank := version(name)) is not None}
    nested = all(len(folder.levels) > 1 for name in ranks for folder in tops[name])
    if len(ranks) > 1 and (nested or len(ranks) == len(tops)):
        wanted = tops[min(ranks, key=ranks.__getitem__)][0].levels[0]
        raise DataError(
            f"The folders {listed(ranks)} are versions of the same photos, not classes. "
            f"Give one of them, such as {wanted}."
        )


def _check_one_level(tops: dict[str, list[_Folder]]) -> None:
    """Photos may lie at any depth below their class, as long as no deeper name looks like one."""
    classes = {loose_spelling(name) for name in tops}
    plainly_classes = any(map(names_a_condition, tops))
    for top, folders in tops.items():
        own = loose_spelling(top)
        below = _names_below(folders, own)
        all_deeper = all(len(folder.levels) > 1 for folder in folders)
        suspects = [
            name
            for name in below
            if names_a_condition(name)
            or (loose_spelling(name) in classes and not name.isdecimal())
            or (all_deeper and len(below) > 1 and not plainly_classes and not _is_batch(name))
        ]
        if suspects:
            raise DataError(
                f"{folders[0].levels[0]} holds the folders {listed(suspects)}, so it is not clear "
                f"which level names the classes. {_WAY_OUT}"
            )


def _names_below(folders: Iterable[_Folder], own: str) -> list[str]:
    """Without those that repeat the class, such as rust/rust or rust/rust_field."""
    names = {folder.name(i) for folder in folders for i in range(1, len(folder.levels))}
    return sorted(name for name in names if not f"{loose_spelling(name)} ".startswith(f"{own} "))


def _is_batch(name: str) -> bool:
    """Such as plant7 or 2024-06-01. A bare small number could be a class."""
    return bool(re.search(r"\d", name)) and not re.fullmatch(r"\d{1,2}", name)
