"""A folder of class folders, or of split folders that hold class folders."""

from pathlib import Path

from leafsight.datasets.examples import SPLIT_NAMES, Example, Split
from leafsight.errors import DataError
from leafsight.photos.finding import photos_in, photos_under, subfolders
from leafsight.support.progress import say
from leafsight.support.quantities import counted
from leafsight.support.text import printable
from leafsight.taxonomy.labels import clean_label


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
