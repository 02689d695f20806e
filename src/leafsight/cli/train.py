"""`leafsight train`"""

from pathlib import Path
from typing import Any

import click

from leafsight import api
from leafsight.cli import options
from leafsight.support.progress import say


@click.command(epilog=options.DATA_EPILOG)
@options.data
@click.option("--out", type=options.PATH, required=True, metavar="RUN", help="The run's folder.")
@options.network
@options.recipe
@options.epochs
@click.option("--minutes", type=float, metavar="N", help="Fit the whole run to this wall time.")
@click.option("--seed", type=options.SEED, metavar="N", help="The default is 0.")
@options.unknown
@click.option(
    "--unmasked",
    type=options.PATH,
    metavar="DATA",
    help="With masks: labelled photos, for their healthy leaves and their scenes.",
)
@click.option(
    "--teacher", metavar="MODEL", help="Also learn from a run's or a bundled model's answers."
)
@options.weights
@options.freeze
@options.size
@options.device
@options.cache
@click.option("--resume", is_flag=True, help="Go on with the run in RUN.")
def train(data: Path, out: Path, **choices: Any) -> None:
    """Train on labelled photos or masks, and write RUN/model.onnx."""
    try:
        api.train(data, out, **choices)
    except KeyboardInterrupt:
        say("Stopped. The same command with --resume goes on from the last whole epoch.")
        raise
