"""The command line. Each command imports its machinery when it runs, to keep start-up short."""

import io
import os
import sys
import warnings
from typing import NoReturn

import typer

from leafsight.cli.audit import audit
from leafsight.cli.augment import augment
from leafsight.cli.diagnose import diagnose
from leafsight.cli.download import download
from leafsight.cli.evaluate import evaluate
from leafsight.cli.explain import explain
from leafsight.cli.export import export
from leafsight.cli.models import models
from leafsight.cli.networks import networks
from leafsight.cli.reproduce import reproduce
from leafsight.cli.serve import serve
from leafsight.cli.train import train
from leafsight.errors import LeafsightError, UsageError
from leafsight.text import printable

_TRAIN_MODULES = (
    "accelerate filelock matplotlib onnx onnxscript safetensors scipy sklearn timm torch "
    "torchvision"
)
_EXTRA_OF = dict.fromkeys(_TRAIN_MODULES.split(), "train")
_EXTRA_OF |= dict.fromkeys(("ai_edge_litert", "litert_torch"), "litert")

app = typer.Typer(
    help="Name the disease on a crop leaf from a photo.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(diagnose, serve, models, audit, train, evaluate, export, download),
    *(networks, reproduce, explain, augment),
):
    app.command()(command)


def main() -> None:
    # Pillow warns of odd metadata without naming the file; real faults are reported by name.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Whatever the system's code page, and with file names that are not Unicode.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        app(prog_name="leafsight")
    except LeafsightError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except ModuleNotFoundError as error:
        if not (extra := _EXTRA_OF.get((error.name or "").partition(".")[0])):
            raise
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        _fail(f'This needs the {extra} extra. Run: {python} -m pip install "leafsight[{extra}]"', 1)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}.", 1)


def _fail(message: str, status: int) -> NoReturn:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(status)
