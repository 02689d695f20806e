"""What the page is sent: its own files, and what it needs to know of a model."""

import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from leafsight.diagnosis import closer_look
from leafsight.diagnosis.heatmaps import CONTOURS, LEGEND, LINE_COLOUR
from leafsight.diagnosis.model import Model
from leafsight.diagnosis.results import NOTHING_SEEN, RECOGNISED
from leafsight.diagnosis.verdicts import REASONS, SUMMARIES, TOP_COUNT
from leafsight.segmentation import measuring
from leafsight.segmentation.model import DECODED_SIDE, SeverityModel
from leafsight.segmentation.pictures import LEAF_LINE, LESION_LINE
from leafsight.support.text import printable
from leafsight.taxonomy.conditions import NOTES_CAVEAT, short_name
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
from leafsight.web.uploads import MOST_BYTES

MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}
_FOLDER = Path(__file__).parent / "page"
_CSV_SCRIPT = Path(__file__).parent.parent / "templates" / "csv.js"


def about_model(model: Model) -> dict[str, Any]:
    """Whatever follows from a label's name is worked out here, so that no client repeats it."""
    thresholds = model.info.thresholds
    return {
        "name": printable(Path(model.name).name or model.info.origin.data),
        "edition": hashlib.sha256(model.content).hexdigest()[:12],
        **model.info.summary(),
        "crops": model.crops,
        "evidence": {crop: model.info.evidence_for(crop) for crop in model.crops},
        "has_heatmaps": model.has_heatmaps,
        "classes": [_about_label(label, model) for label in model.info.labels],
        "most_bytes": MOST_BYTES,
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
            "recognised": RECOGNISED,
            "top_count": TOP_COUNT,
            "other_crops_weight": thresholds.other_crops_weight,
            "crops_without_healthy": crops_without_healthy(model.info.labels),
            "contours": CONTOURS,
            "line_colour": LINE_COLOUR,
            "legend": LEGEND,
        },
    }


def _about_label(label: str, model: Model) -> dict[str, Any]:
    return {
        "label": label,
        **vars(model.describe(label)),
        "own_notes": label in model.info.notes,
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
    files = (*_FOLDER.iterdir(), *(_FOLDER / engine).iterdir(), _CSV_SCRIPT)
    return {file.name: file.read_bytes() for file in files if file.suffix[1:] in MEDIA_TYPES}


def about_severity(model: SeverityModel) -> dict[str, Any]:
    """For the app, which measures in the browser."""
    return {
        "rules": asdict(model.info.rules),
        "reasons": measuring.REASONS,
        "decoded_side": DECODED_SIDE,
        "lines": {"leaf": LEAF_LINE, "lesion": LESION_LINE},
    }
