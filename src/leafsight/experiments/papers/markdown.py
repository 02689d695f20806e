"""A table's results beside the paper's, as a Markdown page."""

import re
import statistics
from collections.abc import Iterator

from leafsight.experiments.papers.results import (
    NOT_RUN,
    Estimate,
    Results,
    class_count,
    difference,
    measured,
)
from leafsight.experiments.papers.runner import Experiment
from leafsight.networks.baselines import IMAGENET_WEIGHTS, NO_WEIGHTS
from leafsight.networks.costs import costs_of
from leafsight.support.quantities import counted
from leafsight.support.text import printable
from leafsight.training.recipes import recipe_named


def markdown(experiment: Experiment, results: Results) -> str:
    table = experiment.table
    parts = [
        f"# {table.title}",
        f"Published in {table.paper}. {table.note}".strip(),
        _method(experiment, results),
        _markdown_table(list(_score_rows(experiment, results))),
    ]
    if len(comparisons := list(_comparison_rows(experiment, results))) > 1:
        noise = "the photos and seeds" if len(experiment.seeds) > 1 else "the photos, not of seeds"
        parts += [f"Differences in top-1, in points. Intervals cover the noise of {noise}."]
        parts += [_markdown_table(comparisons)]
    for network, runs in results.items():
        for seed, run in zip(experiment.seeds, runs, strict=True):
            if learned := ", ".join(f"{k} {v:.3f}" for k, v in run.fusion_weights.items()):
                parts.append(f"Learned fusion of {network}, seed {seed}: {learned}.")
    return "\n\n".join(parts)


def _method(experiment: Experiment, results: Results) -> str:
    runs = [run for row in results.values() for run in row]
    settings, paper = runs[0].folder.read_settings(), recipe_named(experiment.table.recipe)
    recipe, scores = settings.recipe, runs[0].scores
    starts = {NO_WEIGHTS: "from scratch", IMAGENET_WEIGHTS: "from ImageNet weights"}
    weights = {run.folder.read_settings().weights for run in runs}
    start = " or ".join(sorted({starts.get(w, "from the given weights") for w in weights}))
    frozen = f", frozen through {settings.freeze}" if settings.freeze else ""
    data = re.sub(r"([^\w .-])", r"\\\1", printable(experiment.data.resolve().name))
    return (
        f"Ours: {data}, scored on {counted(scores.photos, scores.split + ' photo')}, which are "
        f"not the paper's own split. Every row: recipe {recipe.name}, "
        f"{counted(recipe.epochs, 'epoch')} at {recipe.framing.size}×{recipe.framing.size}, "
        f"{start}{frozen}, best epoch on validation, "
        f"seed{'s' * (len(experiment.seeds) > 1)} {', '.join(map(str, experiment.seeds))}; "
        f"{' or '.join(sorted({run.hardware for run in runs}))}. The paper: recipe {paper.name}, "
        f"{paper.epochs} epochs. Figures are in percent, with 95% intervals in brackets"
        f"{' and the standard deviation over seeds after ±' * (len(experiment.seeds) > 1)}."
    )


def _score_rows(experiment: Experiment, results: Results) -> Iterator[list[str]]:
    table = experiment.table
    headings = [f"{m}, {whose}" for m in table.measures for whose in ("paper", "ours")]
    yield ["network", "parameters", "MFLOPs at 224", *headings, "minutes"]
    for network, published in table.rows.items():
        costs, runs = costs_of(network, class_count(results)), results.get(network)
        row = [network, f"{costs.parameters:,}", f"{costs.mflops:.2f}"]
        for measure, paper in zip(table.measures, published, strict=True):
            row += ["-" if paper is None else f"{paper:.2f}"]
            row += [_shown(measured(runs, measure)) if runs else NOT_RUN]
        yield [*row, f"{statistics.fmean(run.minutes for run in runs):.0f}" if runs else "-"]


def _comparison_rows(experiment: Experiment, results: Results) -> Iterator[list[str]]:
    table = experiment.table
    yield ["network", "against", "paper", "ours", "finding"]
    for network, base in table.compared_with.items():
        if network in results and base in results:
            theirs, their_base = table.rows[network][0], table.rows[base][0]
            paper = None if theirs is None or their_base is None else theirs - their_base
            ours = difference(results[network], results[base])
            published = "-" if paper is None else f"{paper:+.2f}"
            yield [network, base, published, _shown(ours, "+"), _finding(ours, paper)]


def _finding(ours: Estimate, paper: float | None) -> str:
    assert ours.interval is not None
    if ours.interval[0] <= 0 <= ours.interval[1]:
        return "inside the noise"
    direction = "better" if ours.value > 0 else "worse"
    if paper is None:
        return direction
    return f"{direction}, {'as in' if paper * ours.value > 0 else 'unlike'} the paper"


def _shown(estimate: Estimate | None, sign: str = "") -> str:
    if estimate is None:
        return "no such class"
    text = f"{estimate.value:{sign}.2f}"
    if estimate.seed_spread is not None:
        text += f" ± {estimate.seed_spread:.2f}"
    if estimate.interval:
        text += f" ({estimate.interval[0]:{sign}.1f} to {estimate.interval[1]:{sign}.1f})"
    return text


def _markdown_table(rows: list[list[str]]) -> str:
    ruled = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(row)} |" for row in ruled)
