"""`leafsight train`"""

import math
import time
from pathlib import Path
from typing import Annotated

import typer

from leafsight.cli.options import MAX_SEED, RECIPE_HELP, Data, Epochs, Freeze, Size, Weights
from leafsight.errors import UsageError
from leafsight.progress import say


def train(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run's folder.")],
    network: Annotated[
        str | None,
        typer.Option(
            help="From `leafsight networks`, or a timm name.", show_default="mobilenet-plain"
        ),
    ] = None,
    recipe: Annotated[str | None, typer.Option(help=RECIPE_HELP)] = None,
    epochs: Epochs = None,
    minutes: Annotated[
        float | None, typer.Option(help="Fit the whole run to this wall time.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=MAX_SEED, show_default="0")] = None,
    unknown: Annotated[
        Path | None, typer.Option(metavar="DATA", help="Photos that it should answer unsure to.")
    ] = None,
    teacher: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Also learn from this run's answers.")
    ] = None,
    weights: Weights = None,
    freeze: Freeze = None,
    size: Size = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in RUN.")] = False,
) -> None:
    """Train a model on labelled photos, and write RUN/model.onnx."""
    started = time.monotonic()
    if minutes is not None and not 0 < minutes < math.inf:
        raise UsageError("--minutes must be more than 0.")
    from leafsight.training import pipeline
    from leafsight.training.settings import Options

    folders = (str(path.resolve()) if path else None for path in (unknown, teacher))
    options = Options(network, recipe, epochs, minutes, seed, weights, freeze, size, *folders)
    try:
        pipeline.train(data, out, options, resume=resume, started=started)
    except KeyboardInterrupt:
        say("Stopped. The same command with --resume goes on from the last whole epoch.")
        raise
