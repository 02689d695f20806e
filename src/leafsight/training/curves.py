"""A run's loss and accuracy, by epoch."""

from pathlib import Path

from matplotlib.ticker import MaxNLocator

from leafsight.evaluation.figures import new_figure, png_bytes
from leafsight.support.files import write_atomically
from leafsight.training.checkpoint import EpochMetrics


def write_curves(file: Path, history: list[EpochMetrics]) -> None:
    figure = new_figure(9, 3.6)
    epochs = [row.epoch for row in history]
    for axes, measure in zip(figure.subplots(1, 2), ("loss", "accuracy"), strict=True):
        for split, name in (("train", "training, augmented"), ("val", "validation")):
            values = [getattr(row, f"{split}_{measure}") for row in history]
            axes.plot(epochs, values, marker=".", label=name)
        axes.set(xlabel="epoch", ylabel=measure)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
        axes.legend()
    write_atomically(file, png_bytes(figure))
