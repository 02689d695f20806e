"""Figures as PNG, drawn without pyplot's global state."""

import io
import warnings

from matplotlib.figure import Figure

from leafsight.support.files import MAKER_MARK
from leafsight.support.text import printable
from leafsight.taxonomy.labels import plain_name

_LONGEST_LABEL = 38


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), dpi=110, layout="constrained")


def label_text(label: str) -> str:
    """A user's label, short enough to lay out, and never read as mathematics."""
    text = printable(plain_name(label))
    text = text if len(text) <= _LONGEST_LABEL else f"{text[:18]}…{text[19 - _LONGEST_LABEL :]}"
    return text.replace("$", r"\$")


def png_bytes(figure: Figure) -> bytes:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(picture, format="png", metadata={"Software": MAKER_MARK})
    return picture.getvalue()
