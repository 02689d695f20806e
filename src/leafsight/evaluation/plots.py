"""Plots of a model's scores, as PNG, drawn without pyplot's global state."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from leafsight.evaluation.scores import Confusion, Outcome
from leafsight.support.files import MAKER_MARK
from leafsight.support.text import printable
from leafsight.taxonomy.labels import plain_name

_LONGEST_LABEL = 38
_MOST_CLASSES_NAMED = 80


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


def confusion_picture(confusion: Confusion) -> bytes:
    size = len(confusion.labels)
    counts = np.array(confusion.counts).reshape(size, size)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    side = 3.5 + 0.28 * min(max(size, 6), _MOST_CLASSES_NAMED)
    figure = new_figure(side, side)
    axes = figure.subplots()
    axes.set(xlabel="predicted", ylabel="true")
    axes.set_title("Photos, shaded by their share of the row", fontsize=10)
    if size:
        axes.imshow(shares**0.6, cmap="Blues", vmin=0, vmax=1)
    if size <= _MOST_CLASSES_NAMED:
        names = [label_text(label) for label in confusion.labels]
        axes.set_xticks(range(size), names, rotation=90, fontsize=8)
        axes.set_yticks(range(size), names, fontsize=8)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.45 else "black"
            count = str(counts[row, column])
            axes.text(column, row, count, ha="center", va="center", color=colour, fontsize=7)
    return png_bytes(figure)


def confidence_picture(outcomes: Sequence[Outcome]) -> bytes:
    """Whether confidence means what it says, and what abstaining buys."""
    ranked = sorted(outcomes, key=lambda outcome: -(outcome.result.confidence or 0))
    confidence = np.array([outcome.result.confidence for outcome in ranked], float)
    right = np.array([outcome.right for outcome in ranked], float)
    figure = new_figure(9, 3.8)
    calibration, coverage = figure.subplots(1, 2)

    bins = np.array_split(np.arange(len(ranked)), min(len(ranked) // 30 + 1, 15))
    calibration.plot((0, 1), (0, 1), color="grey", linestyle=":", label="ideal")
    means = np.array([(confidence[photos].mean(), right[photos].mean()) for photos in bins])
    calibration.plot(*means.T, marker="o", label="bins of equally many photos")
    calibration.set(title="Calibration", xlabel="confidence", ylabel="share right")

    taken = np.arange(1, len(ranked) + 1)
    coverage.plot(taken / len(ranked), right.cumsum() / taken, label="most confident first")
    if answered := [outcome.right for outcome in ranked if outcome.answered]:
        point = len(answered) / len(ranked), np.mean(answered)
        coverage.plot(*point, "o", label="this model's own rules")
    coverage.set(title="Abstaining", xlabel="share answered", ylabel="right among answered")
    for axes in (calibration, coverage):
        axes.grid(alpha=0.3)
        axes.legend()
    return png_bytes(figure)
