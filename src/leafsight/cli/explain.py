"""`leafsight explain`"""

from collections.abc import Sequence
from pathlib import Path

import click

from leafsight.cli import options
from leafsight.support.files import check_replaceable, write_atomically
from leafsight.support.progress import say


@click.command
@click.argument("photos", type=options.PATH, nargs=-1, required=True, metavar="PHOTO...")
@click.option(
    "--run",
    "runs",
    type=options.PATH,
    multiple=True,
    required=True,
    metavar="RUN",
    help="A run folder. Repeat it to compare networks.",
)
@options.figure_file
@click.option("--method", default="grad-cam", metavar="NAME", help="grad-cam or xgrad-cam.")
@click.option(
    "--layer",
    "layers",
    multiple=True,
    metavar="LAYER",
    help="For all runs, or repeated for each. The default is the last map.",
)
def explain(
    photos: Sequence[Path], runs: Sequence[Path], out: Path, method: str, layers: Sequence[str]
) -> None:
    """Draw where trained networks look, side by side."""
    from leafsight.experiments.papers.illustrations import cam_figure

    check_replaceable(out)
    write_atomically(out, cam_figure(photos, runs, method, layers))
    say(f"Wrote {out}.")
