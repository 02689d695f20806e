"""What a label's name says: `crop___condition`, `other___anything`, or just a name."""

import re
import unicodedata

SEPARATOR = "___"


def clean_label(text: str) -> str:
    """One spelling for names that look the same: macOS stores accents decomposed."""
    return unicodedata.normalize("NFC", text).strip()


def is_other(label: str) -> bool:
    """Whether the label marks examples of what to abstain on."""
    return crop_of(label) == "other"


def crop_of(label: str) -> str | None:
    crop, separator, _ = label.partition(SEPARATOR)
    return crop.lower() if separator else None


def condition_of(label: str) -> str:
    return label.split(SEPARATOR, 1)[-1]


def is_healthy(label: str) -> bool:
    words = re.findall(r"[a-z]+", condition_of(label).lower())
    return bool({"healthy", "health"} & set(words)) and not {"not", "non"} & set(words)


def plain_name(label: str) -> str:
    """`apple___powdery_mildew` as `apple: powdery mildew`. Any other label stays as it is."""
    if SEPARATOR not in label:
        return label
    return label.replace(SEPARATOR, ": ", 1).replace("_", " ")
