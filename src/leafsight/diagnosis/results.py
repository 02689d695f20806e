"""What a model reads from a photo, and the verdict that a user gets."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Status: TypeAlias = Literal["ok", "unsure", "unreadable"]
Doubt: TypeAlias = Literal[
    "dark",
    "blurred",
    "no_leaf",
    "unknown_crop",
    "wrong_crop",
    "unfamiliar",
    "no_healthy_class",
    "close_call",
    "suspect_marks",
    "photos_disagree",
]
Health: TypeAlias = Literal["healthy", "sick", "unknown"]

# Such a photo says nothing about a plant, either way.
NOTHING_SEEN: tuple[Doubt, ...] = ("dark", "blurred", "no_leaf")


@dataclass(frozen=True)
class Reading:
    """The graph's outputs for one photo, under their names in the model file."""

    probabilities: Floats
    novelty: float
    brightness: float
    sharpness: float
    heatmaps: Floats | None = None
    sickness: float | None = None
    embedding: Floats | None = None


OUTPUT_NAMES = tuple(output.name for output in fields(Reading))


@dataclass(frozen=True)
class Candidate:
    label: str
    probability: float


@dataclass(frozen=True)
class Diagnosis:
    """`label` is the likeliest condition even when `status` is "unsure"."""

    status: Status
    label: str | None = None
    confidence: float | None = None
    top: tuple[Candidate, ...] = ()
    reason: str | None = None
    doubt: Doubt | None = None
    path: str | None = None
    focus: tuple[float, float] | None = None
    heatmap: str | None = None
    photos: tuple["Diagnosis", ...] = ()
    # The heat map on the network's own grid, from 0 to 1.
    heat: Floats | None = field(default=None, repr=False, compare=False)
    # What is sure even where the condition is not.
    health: Health = "unknown"
    crop: str | None = None
    shortlist: tuple[str, ...] = ()
    summary: str | None = None

    def as_dict(self) -> dict[str, Any]:
        """The object that `--format json` prints."""
        values = {
            "path": self.path,
            "status": self.status,
            "label": self.label,
            "confidence": self.confidence,
            "health": self.health if self.label else None,
            "crop": self.crop,
            "shortlist": list(self.shortlist) if self.label else None,
            "summary": self.summary,
            "reason": self.reason,
            "doubt": self.doubt,
            "top": [dict(vars(candidate)) for candidate in self.top] or None,
            "heatmap": self.heatmap,
            "focus": self.focus and list(self.focus),
            "photos": [photo.as_dict() for photo in self.photos] or None,
        }
        return {name: value for name, value in values.items() if value is not None}
