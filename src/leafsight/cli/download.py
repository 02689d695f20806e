"""`leafsight download`"""

import signal
from pathlib import Path

import click

from leafsight.cli import options
from leafsight.support.progress import say
from leafsight.support.text import counted


@click.command(epilog="NAME is appleleaf9, plantvillage or plantdoc. DIR must be new or empty.")
@click.argument("name")
@click.argument("folder", type=options.PATH, metavar="DIR")
@click.option("--url", metavar="URL", help="A mirror of the repository's zip archive.")
def download(name: str, folder: Path, url: str | None) -> None:
    """Fetch a public set of labelled leaf photos."""
    from leafsight.datasets.download import download as fetch_set
    from leafsight.datasets.download import public_set

    data = public_set(name)
    say(f"Credit and terms: {data.source.credit}")
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a kill tidies up.
    try:
        count = fetch_set(data, folder, url or data.url)
    finally:
        signal.signal(signal.SIGTERM, before)
    say(f"Wrote {counted(count, 'photo')} to {folder}.")
