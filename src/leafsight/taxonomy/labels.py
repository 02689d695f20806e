"""What a label's name says: `crop___condition`, `other___anything`, or just a name."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

SEPARATOR = "___"
OTHER_PREFIX = f"other{SEPARATOR}"


def clean_label(text: str) -> str:
    """One spelling for names that look the same: macOS stores accents decomposed."""
    return unicodedata.normalize("NFC", text).strip()


def is_other(label: str) -> bool:
    """Whether the label marks examples of what to abstain on."""
    return label.lower().startswith(OTHER_PREFIX)


def crop_of(label: str) -> str | None:
    crop, separator, _ = label.partition(SEPARATOR)
    return crop.lower() if separator else None


def condition_of(label: str) -> str:
    return label.split(SEPARATOR, 1)[-1]


def is_healthy(label: str) -> bool:
    words = re.findall(r"[a-z]+", condition_of(label).lower())
    return bool({"healthy", "health"} & set(words)) and not {"not", "non"} & set(words)


def is_no_leaf(label: str) -> bool:
    """Whether the label marks scenes without a leaf, as against plants of another kind."""
    named = re.search("not a leaf|no leaf|background", loose_spelling(label))
    return is_other(label) and bool(named)


def loose_spelling(name: str) -> str:
    """The same for names that differ only in case, or in spaces and underscores."""
    return re.sub(r"[\s_]+", " ", clean_label(name).casefold())


def plain_name(label: str) -> str:
    """`apple___powdery_mildew` as `apple: powdery mildew`. Any other label stays as it is."""
    if SEPARATOR not in label:
        return label
    return label.replace(SEPARATOR, ": ", 1).replace("_", " ")


def crops_in(labels: Iterable[str]) -> list[str]:
    return sorted({crop for label in labels if (crop := crop_of(label)) and not is_other(label)})


def crops_without_healthy(labels: Sequence[str]) -> list[str]:
    with_healthy = crops_in(filter(is_healthy, labels))
    return [crop for crop in crops_in(labels) if crop not in with_healthy]
