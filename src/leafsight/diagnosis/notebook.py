"""A result as a notebook shows it."""

import contextlib

from PIL import Image

from leafsight.diagnosis.heatmaps import LEGEND, jpeg_bytes, overlay
from leafsight.diagnosis.results import Diagnosis
from leafsight.errors import PhotoError
from leafsight.photos.decoding import read_photo
from leafsight.support.html import fragment

_SIDE = 360


def notebook_html(result: Diagnosis) -> str:
    picture, view = _picture(result), result.view
    ringed = result.shows_heat and view is not None and view.heat is not None
    if picture and view and view.heat is not None and ringed:
        picture = overlay(picture, view.heat, view.framing)
    own = fragment(
        "notebook.html",
        result=result,
        condition=view and view.condition,
        picture=picture and jpeg_bytes(picture),
        legend=LEGEND if picture and ringed else "",
    )
    return own + "".join(map(notebook_html, result.photos))


def _picture(result: Diagnosis) -> Image.Image | None:
    if (view := result.view) and view.square is not None:
        width, height = (max(round(_SIDE * edge / max(view.size)), 1) for edge in view.size)
        return Image.fromarray(view.square).resize((width, height))
    with contextlib.suppress(PhotoError):  # It may have moved since.
        return read_photo(result.path, _SIDE) if result.path else None
    return None
