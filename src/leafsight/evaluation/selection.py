"""Choosing the photos that a score is measured on."""

from dataclasses import dataclass, replace

from leafsight.datasets.examples import ORDER, SPLIT_NAMES, Example, Split, in_split
from leafsight.datasets.identity import identify
from leafsight.datasets.seen import SeenPhotos
from leafsight.diagnosis.model_file import ModelInfo
from leafsight.errors import DataError, UsageError
from leafsight.segmentation.model import SeverityInfo
from leafsight.support.iteration import grouped
from leafsight.support.progress import say
from leafsight.support.text import counted
from leafsight.taxonomy.labels import is_other, match_labels

ALL = "all"


@dataclass(frozen=True)
class Selection:
    split: str
    examples: list[Example]
    left_out_as_seen: int = 0


def select(examples: list[Example], info: ModelInfo | SeverityInfo, asked: str | None) -> Selection:
    """A held-out split never includes a photo that the model has seen, wherever it now lies."""
    if asked == ALL:
        return Selection(ALL, examples)
    unsplit = examples[0].split is None
    if unsplit and not info.seen:
        raise UsageError(
            "This export keeps no record of the photos that it learned from. Evaluate the model "
            "that it came from, or add --split all if every photo here is new to it."
        )
    split = _split_named(asked, {example.split for example in examples})
    candidates = examples if unsplit else in_split(examples, split)
    roles = _roles(candidates, examples, info)
    allowed = (split,) if unsplit else ORDER[ORDER.index(split) :]
    kept = [example for example, role in zip(candidates, roles, strict=True) if role in allowed]
    if not kept:
        cause = "was trained or tuned on every photo" if split == "test" else "knows no such photo"
        raise DataError(
            f"No {split} photo is left to score: the model {cause} here. Give it new photos, or "
            "add --split all for an optimistic score."
        )
    left_out = 0 if unsplit and split != "test" else len(candidates) - len(kept)
    if left_out:
        say(f"Left out {counted(left_out, 'photo')} that the model was trained or tuned on.")
    return Selection(split, kept, left_out)


def tuned_on(examples: list[Example], info: ModelInfo) -> list[Example]:
    roles = _roles(examples, examples, info)
    return [example for example, role in zip(examples, roles, strict=True) if role == "val"]


def _split_named(asked: str | None, present: set[Split | None]) -> Split:
    if asked is None and "val" in present and "test" not in present:
        say("The data has no test split, so this is the score on its validation split.")
        return "val"
    split = SPLIT_NAMES.get((asked or "test").lower())
    if split is None:
        raise UsageError(f"--split takes train, val, test or {ALL}, not {asked!r}.")
    if not present & {split, None}:
        others = ", ".join(sorted(map(str, present)))
        raise UsageError(f"The data has no {split} split. Give --split one of: {others}, {ALL}.")
    return split


def _roles(
    candidates: list[Example], examples: list[Example], info: ModelInfo | SeverityInfo
) -> list[Split]:
    """What each photo, or another of its group, was to the model. New ones are "test"."""
    groups = {example.group_id for example in candidates} - {None}
    related = list(dict.fromkeys(candidates + [e for e in examples if e.group_id in groups]))
    seen = SeenPhotos.unpack(info.seen, info.seen_codes)
    role_of: dict[object, Split] = {}
    for e, split in zip(related, seen.splits_of(identify([e.path for e in related])), strict=True):
        unit = e.group_id or e.path
        role_of[unit] = min(role_of.get(unit, split), split, key=ORDER.index)
    return [role_of[example.group_id or example.path] for example in candidates]


def in_model_spelling(examples: list[Example], labels: list[str]) -> list[Example]:
    matches = {
        source: match_labels({example.label for example in part}, labels, source)
        for source, part in grouped(examples, lambda example: example.source).items()
    }
    if not any(matches.values()) and not any(is_other(example.label) for example in examples):
        raise DataError(
            f"None of the data's labels, such as {min(e.label for e in examples)!r}, is one of the "
            f"model's, such as {labels[0]!r}. Labels are matched by name."
        )
    return [replace(e, label=matches[e.source].get(e.label, e.label)) for e in examples]
