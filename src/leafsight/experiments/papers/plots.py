"""A table's results as pictures."""

import math

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from leafsight.evaluation.figures import new_figure, png_bytes
from leafsight.experiments.papers.results import Results, measured
from leafsight.experiments.papers.tables import Table

_MOST_COLUMNS = 4


def comparison_picture(table: Table, results: Results) -> bytes:
    columns = min(len(table.measures), _MOST_COLUMNS)
    rows = math.ceil(len(table.measures) / columns)
    figure = new_figure(4.2 + 2.6 * columns, 0.9 + rows * (0.7 + 0.3 * len(table.rows)))
    figure.suptitle(table.title)
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).flatten()
    for index, axes in enumerate(panels):
        if index < len(table.measures):
            _draw_measure(axes, table, results, index)
        else:
            axes.axis("off")
    names = [name if name in results else f"{name} (not run)" for name in table.rows]
    panels[0].set_yticks(range(len(names)), names)
    panels[0].set_ylim(len(names) - 0.5, -0.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return png_bytes(figure)


def _draw_measure(axes: Axes, table: Table, results: Results, index: int) -> None:
    measure, places = table.measures[index], range(len(table.rows))
    paper = [row[index] or math.nan for row in table.rows.values()]
    ours = [measured(results[name], measure) if name in results else None for name in table.rows]
    axes.plot(paper, places, "D", color="grey", fillstyle="none", label="the paper, on its data")
    values = [estimate.value if estimate else math.nan for estimate in ours]
    axes.plot(values, places, "o", color="C0", label="ours, with 95% interval")
    for place, estimate in enumerate(ours):
        if estimate and estimate.interval:
            axes.hlines(place, *estimate.interval, color="C0")
    axes.set_xlabel(f"{measure}, %")
    axes.grid(alpha=0.3)


def curves_picture(results: Results) -> bytes:
    """The first seed of each row."""
    figure = new_figure(12, 4.2)
    histories = {network: runs[0].folder.read_metrics() for network, runs in results.items()}
    panels = figure.subplots(1, 3)
    columns = {
        "train_loss": "training loss",
        "val_loss": "validation loss",
        "val_accuracy": "validation accuracy",
    }
    for axes, (column, title) in zip(panels, columns.items(), strict=True):
        for index, (network, history) in enumerate(histories.items()):
            epochs, values = [row.epoch for row in history], [getattr(r, column) for r in history]
            axes.plot(epochs, values, ".-" if index < 10 else ".--", label=network)
        axes.set(xlabel="epoch", ylabel=title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return png_bytes(figure)
