"""`leafsight reproduce`"""

from pathlib import Path
from typing import Annotated

import typer

from leafsight.cli.options import DATA_HELP, MAX_SEED, RECIPE_HELP, Epochs, Freeze, Size
from leafsight.errors import UsageError
from leafsight.papers.tables import TABLES, table_named
from leafsight.progress import say


def reproduce(
    table: Annotated[str, typer.Argument(metavar="TABLE", help=f"One of: {', '.join(TABLES)}.")],
    data: Annotated[Path, typer.Option(help=DATA_HELP)],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Tables in one folder share the runs in it.")
    ],
    epochs: Epochs = None,
    size: Size = None,
    freeze: Freeze = None,
    recipe: Annotated[
        str | None, typer.Option(help=RECIPE_HELP, show_default="the paper's")
    ] = None,
    seeds: Annotated[str, typer.Option(help="A run of each row for each, such as 0,1,2.")] = "0",
    rows: Annotated[
        str | None, typer.Option(help="Train only these networks, separated by commas.")
    ] = None,
    weights: Annotated[
        list[str] | None,
        typer.Option(help="none or imagenet for all rows, or NETWORK=FILE for one. Repeatable."),
    ] = None,
    plan: Annotated[bool, typer.Option("--plan", help="Only tell the expected time.")] = False,
) -> None:
    """Run one of the papers' tables. The same command goes on where it stopped."""
    published = table_named(table)
    seed_numbers = _seed_numbers(seeds)
    from leafsight.papers.results import collect_results
    from leafsight.papers.runner import Experiment, run_experiment
    from leafsight.papers.write_up import check_outputs, markdown, write_results
    from leafsight.training.settings import Options

    budget = Options(recipe=recipe or published.recipe, epochs=epochs, freeze=freeze, size=size)
    experiment = Experiment(table, data, out, budget, seed_numbers, tuple(weights or ()))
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
    if not words or not all(word.isdecimal() and int(word) <= MAX_SEED for word in words):
        raise UsageError(f"--seeds takes whole numbers such as 0,1,2, not {text!r}.")
    return tuple(dict.fromkeys(map(int, words)))
