"""What the page is sent: its own files, and what it needs to know of a model."""

from pathlib import Path
from typing import Any, Literal

from leafsight.diagnosis import closer_look
from leafsight.diagnosis.heatmaps import RAMP_COLOURS
from leafsight.diagnosis.model import Model
from leafsight.diagnosis.results import NOTHING_SEEN
from leafsight.diagnosis.verdicts import REASONS, SUMMARIES, TOP_COUNT
from leafsight.support.text import printable
from leafsight.taxonomy.conditions import NOTES_CAVEAT, describe, short_name
from leafsight.taxonomy.labels import (
    condition_of,
    crop_of,
    crops_without_healthy,
    is_healthy,
    is_no_leaf,
    is_other,
    joined_conditions,
    plain_name,
)

MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}
_FOLDER = Path(__file__).parent / "page"


def about_model(model: Model) -> dict[str, Any]:
    """Whatever follows from a label's name is worked out here, so that no client repeats it."""
    thresholds = model.info.thresholds
    return {
        "name": printable(Path(model.name).name or model.info.origin.data),
        **model.info.summary(),
        "crops": model.crops,
        "evidence": {crop: model.info.evidence_for(crop) for crop in model.crops},
        "has_heatmaps": model.has_heatmaps,
        "classes": [_about_label(label) for label in model.info.labels],
        "caveat": NOTES_CAVEAT,
        "rules": {
            "reasons": REASONS,
            "summaries": SUMMARIES,
            "nothing_seen": NOTHING_SEEN,
            "for_sick": thresholds.for_sick,
            "for_crop": thresholds.for_crop,
            "zoom": closer_look.ZOOM,
            "most_windows": closer_look.MOST_WINDOWS,
            "least_detail": closer_look.LEAST_DETAIL,
            "top_count": TOP_COUNT,
            "other_crops_weight": thresholds.other_crops_weight,
            "crops_without_healthy": crops_without_healthy(model.info.labels),
            "heat_colours": RAMP_COLOURS.ravel().tolist(),
        },
    }


def _about_label(label: str) -> dict[str, Any]:
    return {
        "label": label,
        **vars(describe(label)),
        "plain": plain_name(label),
        "crop": crop_of(label),
        "condition": condition_of(label),
        "short": short_name(label, with_crop=False),
        "short_with_crop": short_name(label, with_crop=True),
        "parts": joined_conditions(label),
        "healthy": is_healthy(label),
        "other": is_other(label),
        "no_leaf": is_no_leaf(label),
    }


def page_files(engine: Literal["server", "browser"]) -> dict[str, bytes]:
    files = (*_FOLDER.iterdir(), *(_FOLDER / engine).iterdir())
    return {file.name: file.read_bytes() for file in files if file.suffix[1:] in MEDIA_TYPES}
