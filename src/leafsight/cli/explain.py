"""`leafsight explain`"""

from pathlib import Path
from typing import Annotated

import typer

from leafsight.cli.options import FigureFile
from leafsight.files import check_replaceable, write_atomically
from leafsight.progress import say


def explain(
    photos: Annotated[list[Path], typer.Argument(metavar="PHOTO...")],
    runs: Annotated[
        list[Path], typer.Option("--run", help="A run folder. Repeat it to compare networks.")
    ],
    out: FigureFile,
    method: Annotated[str, typer.Option(help="grad-cam or xgrad-cam.")] = "grad-cam",
    layer: Annotated[
        list[str] | None,
        typer.Option(help="For all runs, or repeated for each.", show_default="the last map"),
    ] = None,
) -> None:
    """Draw where trained networks look, side by side."""
    from leafsight.papers.cam_figure import cam_figure

    check_replaceable(out)
    write_atomically(out, cam_figure(photos, runs, method, layer or []))
    say(f"Wrote {out}.")
