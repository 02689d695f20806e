"""A labelled photo, and the names that people give to splits."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

Split: TypeAlias = Literal["train", "val", "test"]

ORDER: tuple[Split, ...] = ("train", "val", "test")  # From most used to least.
SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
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
