"""The files that a table's results are written to."""

from collections.abc import Iterator
from pathlib import Path

from leafsight.errors import UsageError
from leafsight.experiments.papers.markdown import markdown
from leafsight.experiments.papers.plots import comparison_picture, curves_picture
from leafsight.experiments.papers.results import NOT_RUN, Results, class_count, measured
from leafsight.experiments.papers.runner import Experiment
from leafsight.networks.costs import costs_of
from leafsight.support.files import MAKER_MARK, check_replaceable, write_atomically
from leafsight.support.text import csv_line

_CSV_HEADER = csv_line(
    "network parameters mflops measure paper ours low high seed_sd seeds status".split()
)


def check_outputs(experiment: Experiment) -> None:
    text, table, *pictures = _files(experiment)
    for file in (text, *pictures):
        check_replaceable(file)
    if table.exists() and not table.read_bytes().startswith(_CSV_HEADER.encode()):
        raise UsageError(f"{table} exists, and leafsight did not make it. Choose another --out.")


def write_results(experiment: Experiment, results: Results) -> list[Path]:
    contents: tuple[str | bytes, ...] = (
        f"<!-- {MAKER_MARK} -->\n{markdown(experiment, results)}\n",
        _CSV_HEADER + "".join(map(csv_line, _csv_rows(experiment, results))),
        comparison_picture(experiment.table, results),
        curves_picture(results),
    )
    for file, content in zip(_files(experiment), contents, strict=True):
        write_atomically(file, content)
    return _files(experiment)


def _files(experiment: Experiment) -> list[Path]:
    endings = (".md", ".csv", ".png", "-curves.png")
    return [experiment.out / f"{experiment.name}{ending}" for ending in endings]


def _csv_rows(experiment: Experiment, results: Results) -> Iterator[tuple[object, ...]]:
    for network, published in experiment.table.rows.items():
        costs, runs = costs_of(network, class_count(results)), results.get(network, [])
        for measure, paper in zip(experiment.table.measures, published, strict=True):
            figures: tuple[float | None, ...] = (None,) * 4
            if ours := measured(runs, measure) if runs else None:
                figures = (ours.value, *(ours.interval or (None, None)), ours.seed_spread)
            rounded = (figure and round(figure, 2) for figure in figures)
            status = "run" if runs else NOT_RUN
            yield (
                network,
                costs.parameters,
                costs.mflops,
                measure,
                paper,
                *rounded,
                len(runs),
                status,
            )
