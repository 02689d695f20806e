"""A labelled photo, and the names that people give to splits."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

Split: TypeAlias = Literal["train", "val", "test"]

NO_LABEL = ""
ORDER: tuple[Split, ...] = ("train", "val", "test")  # From most used to least.
SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "validate": "val",
    "dev": "val",
    "eval": "val",
    "evaluation": "val",
    "holdout": "test",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True, slots=True)
class Example:
    path: Path
    label: str
    split: Split | None = None
    source: str = ""
    group: str = ""

    @property
    def group_id(self) -> tuple[str, str] | None:
        """Each source numbers its groups for itself."""
        return (self.source, self.group) if self.group else None


def in_split(examples: Iterable[Example], split: Split) -> list[Example]:
    return [example for example in examples if example.split == split]


def split_named(folder: str) -> Split | None:
    """The split that a name such as Train, test_set, TrainingData or val2017 stands for."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", folder).lower())
    stems = (re.sub(r"(sets?|data(set)?|images)$", "", word) for word in words)
    named = {SPLIT_NAMES[stem] for stem in stems if stem in SPLIT_NAMES}
    return named.pop() if len(named) == 1 else None
