"""`leafsight augment`"""

from pathlib import Path
from typing import Annotated

import typer

from leafsight.cli.options import MAX_SEED, RECIPE_HELP, FigureFile
from leafsight.files import check_replaceable, write_atomically
from leafsight.progress import say


def augment(
    photo: Path,
    out: FigureFile,
    recipe: Annotated[str, typer.Option(help=RECIPE_HELP)] = "model-lite-paper",
    seed: Annotated[int, typer.Option(min=0, max=MAX_SEED)] = 0,
) -> None:
    """Draw what a recipe's augmentation does to a photo."""
    from leafsight.papers.augmentation_figure import augmentation_figure
    from leafsight.training.recipes import recipe_named

    check_replaceable(out)
    write_atomically(out, augmentation_figure(photo, recipe_named(recipe), seed))
    say(f"Wrote {out}.")
