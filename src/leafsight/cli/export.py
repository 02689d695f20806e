"""`leafsight export`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from leafsight.diagnosis.model import Model, model_bytes
from leafsight.errors import UsageError
from leafsight.progress import say


class Target(StrEnum):
    WEB = "web"
    LITERT = "litert"
    INT8 = "int8"


def export(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A bundled name, a model file or a run folder.")
    ],
    to: Annotated[Target, typer.Option(help="An offline web app, Android, or a smaller file.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="A folder for web, else a file.")],
    data: Annotated[
        Path | None,
        typer.Option("--data", metavar="DATA", help="Photos to try it on. A run knows its own."),
    ] = None,
    runtime: Annotated[
        Path | None,
        typer.Option(metavar="FILE.tgz", help="For web: onnxruntime-web, in place of a download."),
    ] = None,
) -> None:
    """Convert a model for a browser, a phone or a small device."""
    content = model_bytes(model)
    loaded = Model(content, model)
    if to is Target.WEB:
        from leafsight.web.offline import export_web

        size = export_web(loaded, content, out, runtime)
        say(f"Wrote {out}, {size / 1e6:.0f} MB. Put it on a static host; installing needs HTTPS.")
        return
    from leafsight.exports.checked import export_int8, export_litert

    convert = export_int8 if to is Target.INT8 else export_litert
    for line in convert(loaded, content, data or _photos_of_run(Path(model)), out):
        print(line)


def _photos_of_run(model: Path) -> Path:
    split = (model.parent if model.is_file() else model) / "split.csv"
    if not split.is_file():
        raise UsageError("This export is tried on labelled photos first. Give some with --data.")
    return split
