"""`leafsight holdout`"""

from collections.abc import Sequence
from pathlib import Path

import click

from leafsight.cli import options
from leafsight.support.progress import say


@click.command(epilog="DATA is a list with a column named source: each photo's site or collection.")
@options.data
@click.option("--out", type=options.PATH, required=True, metavar="DIR", help="A new folder.")
@click.option(
    "--backbone",
    "backbones",
    multiple=True,
    default=("bundled",),
    metavar="MODEL",
    help="A bundled model, a run or a timm name, which stays fixed. Repeat it to join several.",
)
@click.option(
    "--stand-in",
    "stand_ins",
    multiple=True,
    metavar="MODEL",
    help="Takes a backbone's place for the sources which that has seen. Repeatable.",
)
@options.unknown
@click.option(
    "--closer-look/--no-closer-look",
    default=True,
    help="Whether the model looks twice at large photos that leave doubt.",
)
@options.device
@options.cache
def holdout(
    data: Path,
    out: Path,
    backbones: Sequence[str],
    stand_ins: Sequence[str],
    unknown: Path | None,
    closer_look: bool,
    device: str | None,
    cache: Path | None,
) -> None:
    """Leave each source out in turn, and calibrate a model on that."""
    from leafsight.experiments.new_places.experiment import leave_sources_out, results_text
    from leafsight.training.inputs.corpus import TrainingData

    results = leave_sources_out(
        TrainingData(data, unknown),
        out,
        backbones,
        stand_ins,
        closer_look=closer_look,
        device=device,
        cache_folder=cache,
    )
    print(results_text(results))
    say(f"Wrote model.onnx, scores.json and predictions.csv in {out}.")
