"""`leafsight download`"""

import signal
from pathlib import Path
from typing import Annotated

import typer

from leafsight.progress import say
from leafsight.text import counted


def download(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="appleleaf9, plantvillage or plantdoc.")
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    url: Annotated[
        str | None, typer.Option(help="A mirror of the repository's zip archive.")
    ] = None,
) -> None:
    """Fetch a public set of labelled leaf photos."""
    from leafsight.datasets.download import download as fetch_set
    from leafsight.datasets.public_sets import public_set

    data = public_set(name)
    say(f"Credit and terms: {data.terms}")
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a kill tidies up.
    try:
        count = fetch_set(data, folder, url or data.url)
    finally:
        signal.signal(signal.SIGTERM, before)
    say(f"Wrote {counted(count, 'photo')} to {folder}.")
