"""`leafsight reproduce`"""

from collections.abc import Sequence
from pathlib import Path

import click

from leafsight.cli import options
from leafsight.errors import UsageError
from leafsight.experiments.papers.tables import TABLES, table_named
from leafsight.support.progress import say


@click.command(epilog="\n".join(("\b", "TABLE is one of:", *TABLES, "", options.DATA_EPILOG)))
@click.argument("table")
@click.option("--data", type=options.PATH, required=True, metavar="DATA")
@click.option(
    "--out",
    type=options.PATH,
    required=True,
    metavar="DIR",
    help="Tables in one folder share the runs in it.",
)
@options.epochs
@options.size
@options.freeze
@options.device
@click.option("--recipe", metavar="NAME", help=f"In place of the paper's: {options.RECIPE_HELP}")
@click.option(
    "--seeds", default="0", metavar="N,N", help="A run of each row for each, such as 0,1,2."
)
@click.option("--rows", metavar="NAME,NAME", help="Train only these networks.")
@click.option(
    "--weights",
    multiple=True,
    metavar="START",
    help="none or imagenet for all rows, or NETWORK=FILE for one. Repeatable.",
)
@click.option("--plan", is_flag=True, help="Only tell the expected time.")
def reproduce(
    table: str,
    data: Path,
    out: Path,
    epochs: int | None,
    size: int | None,
    freeze: str | None,
    device: str | None,
    recipe: str | None,
    seeds: str,
    rows: str | None,
    weights: Sequence[str],
    plan: bool,
) -> None:
    """Run one of the papers' tables. The same command goes on where it stopped."""
    published = table_named(table)
    seed_numbers = _seed_numbers(seeds)
    from leafsight.experiments.papers.report import check_outputs, markdown, write_results
    from leafsight.experiments.papers.results import collect_results
    from leafsight.experiments.papers.runner import Experiment, run_experiment
    from leafsight.training.settings import Options

    budget = Options(recipe=recipe or published.recipe, epochs=epochs, freeze=freeze, size=size)
    experiment = Experiment(table, data, out, budget, seed_numbers, tuple(weights), device)
    check_outputs(experiment)
    if not run_experiment(experiment, _listed(rows) if rows else list(published.rows), plan):
        return
    results = collect_results(experiment)
    files = write_results(experiment, results)
    print(markdown(experiment, results))
    say(f"Wrote {', '.join(map(str, files))}.")


def _listed(text: str) -> list[str]:
    return list(dict.fromkeys(text.replace(",", " ").split()))


def _seed_numbers(text: str) -> tuple[int, ...]:
    words = _listed(text)
    if not words or not all(word.isdecimal() and int(word) <= options.MAX_SEED for word in words):
        raise UsageError(f"--seeds takes whole numbers such as 0,1,2, not {text!r}.")
    return tuple(dict.fromkeys(map(int, words)))
