"""Choosing the photos that a score is measured on."""

from dataclasses import dataclass, replace

from leafsight.datasets.examples import ORDER, SPLIT_NAMES, Example, Split, in_split
from leafsight.datasets.identity import fingerprints
from leafsight.diagnosis.model_file import FINGERPRINT_BYTES, ModelInfo
from leafsight.errors import DataError, UsageError
from leafsight.support.progress import say
from leafsight.support.text import counted
from leafsight.taxonomy.labels import is_other, loose_spelling

ALL = "all"


@dataclass(frozen=True)
class Selection:
    split: str
    examples: list[Example]
    left_out_as_seen: int = 0


def select(examples: list[Example], info: ModelInfo, asked: str | None) -> Selection:
    """A held-out split never includes a photo that shaped the model, wherever it now lies."""
    examples = in_model_spelling(examples, info.labels)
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
            "add --split all for a score that flatters it."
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


def _roles(candidates: list[Example], examples: list[Example], info: ModelInfo) -> list[Split]:
    """What each photo, or another of its group, was to the model. New ones are "test"."""
    groups = {example.group for example in candidates} - {""}
    related = list(dict.fromkeys(candidates + [e for e in examples if e.group in groups]))
    digests = fingerprints(related)
    role_of: dict[object, Split] = {}
    for split in reversed(ORDER):
        seen = info.seen_in(split)
        for example in related:
            if digests[example.path][:FINGERPRINT_BYTES] in seen:
                role_of[example.group or example.path] = split
    return [role_of.get(example.group or example.path, "test") for example in candidates]


def in_model_spelling(examples: list[Example], labels: list[str]) -> list[Example]:
    loose = [loose_spelling(label) for label in labels]
    spelled = {
        key: label for key, label in zip(loose, labels, strict=True) if loose.count(key) == 1
    }
    names = {e.label for e in examples}
    renamed = {name: spelled.get(loose_spelling(name), name) for name in names}
    if not set(renamed.values()) & set(labels) and not any(map(is_other, names)):
        raise DataError(
            f"None of the data's labels, such as {min(names)!r}, is one of the model's, such as "
            f"{labels[0]!r}. Labels are matched by name."
        )
    return [replace(example, label=renamed[example.label]) for example in examples]
