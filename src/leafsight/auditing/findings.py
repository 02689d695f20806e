"""What an audit found: the object that `--format json` prints."""

from dataclasses import dataclass


@dataclass
class DoubtfulLabel:
    path: str
    label: str
    probability: float
    suggested: str
    suggested_probability: float


@dataclass
class BackgroundCheck:
    accuracy: float  # The mean over classes, out of fold.
    chance: float
    predicts_class: bool


@dataclass
class Findings:
    photos: int
    class_counts: dict[str, int]
    unlabelled: int
    classes_too_small_to_trust: list[str]
    similar_class_names: list[list[str]]
    duplicates: list[list[str]]
    duplicates_across_splits: list[list[str]]
    duplicates_with_different_labels: list[list[str]]
    unreadable: list[str]
    unreadable_reasons: dict[str, str]
    tiny: list[str]
    dark: list[str]
    blurred: list[str]
    background: BackgroundCheck | None  # None where the classes are too small to tell.
    doubtful_labels: list[DoubtfulLabel]
    classes_too_small_to_check: list[str]
