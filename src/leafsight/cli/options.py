"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

DATA_HELP = "A folder of class folders, a folder of train/val/test such folders, or a CSV list."
RECIPE_HELP = "transfer, finetune, scratch, model-lite-paper, resnet-paper, and more in the manual."
MAX_SEED = 2**32 - 1


class TableOrJson(StrEnum):
    TABLE = "table"
    JSON = "json"


Data = Annotated[Path, typer.Argument(metavar="DATA", help=DATA_HELP)]
ModelName = Annotated[
    str, typer.Option("--model", help="A bundled model's name, a model file or a run folder.")
]
Crop = Annotated[str | None, typer.Option(help="Narrow the answer to this crop, such as apple.")]
Format = Annotated[TableOrJson, typer.Option("--format")]
Report = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Also write one self-contained page.")
]
FigureFile = Annotated[Path, typer.Option("--out", metavar="FILE.png")]
Epochs = Annotated[int | None, typer.Option(min=1, help="In place of the recipe's epochs.")]
Size = Annotated[
    int | None,
    typer.Option(min=64, max=1024, help="The input's side in pixels, in place of 224."),
]
Weights = Annotated[
    str | None,
    typer.Option(help="Where to start: bundled, imagenet, none, a weights file or a run."),
]
Freeze = Annotated[
    str | None,
    typer.Option(metavar="LAYER", help="Fix this layer and all before it: stage2, say, or none."),
]
