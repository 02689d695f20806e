"""The page's files. It has two engines: one asks the server, one runs the model itself."""

from pathlib import Path
from typing import Literal

MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}
_FOLDER = Path(__file__).parent / "page"


def page_files(engine: Literal["server", "browser"]) -> dict[str, bytes]:
    files = (*_FOLDER.iterdir(), *(_FOLDER / engine).iterdir())
    return {file.name: file.read_bytes() for file in files if file.suffix[1:] in MEDIA_TYPES}
