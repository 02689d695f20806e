"""`leafsight serve`"""

from typing import Annotated

import typer

from leafsight.cli.options import ModelName
from leafsight.diagnosis.model import DEFAULT_MODEL, load


def serve(
    model: ModelName = DEFAULT_MODEL,
    host: Annotated[
        str, typer.Option(help="0.0.0.0 lets phones on the same network in.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
) -> None:
    """Serve a web page and an HTTP API that diagnose photos."""
    from leafsight.web import serving

    serving.serve(load(model), host, port)
