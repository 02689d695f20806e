"""Figures as PNG, drawn without pyplot's global state."""

import io
import warnings

from matplotlib.figure import Figure

from leafsight.files import MAKER_MARK


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), dpi=110, layout="constrained")


def literal(text: str) -> str:
    """Keep Matplotlib from reading a user's label as mathematics."""
    return text.replace("$", r"\$")


def png_bytes(figure: Figure) -> bytes:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(picture, format="png", metadata={"Software": MAKER_MARK})
    return picture.getvalue()
