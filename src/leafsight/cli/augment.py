"""`leafsight augment`"""

from pathlib import Path

import click

from leafsight.cli import options
from leafsight.support.files import check_replaceable, write_atomically
from leafsight.support.progress import say


@click.command
@click.argument("photo", type=options.PATH)
@options.figure_file
@click.option("--recipe", default="model-lite-paper", metavar="NAME", help=options.RECIPE_HELP)
@click.option("--seed", type=options.SEED, default=0, metavar="N")
def augment(photo: Path, out: Path, recipe: str, seed: int) -> None:
    """Draw what a recipe's augmentation does to a photo."""
    from leafsight.experiments.papers.illustrations import augmentation_figure
    from leafsight.training.recipes import recipe_named

    check_replaceable(out)
    write_atomically(out, augmentation_figure(photo, recipe_named(recipe), seed))
    say(f"Wrote {out}.")
