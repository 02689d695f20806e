"""Self-contained HTML pages, from the templates beside this file."""

import base64
from pathlib import Path

import jinja2

from leafsight.support.files import MAKER_MARK, atomic_file
from leafsight.support.text import certainty, counted, percent, printable


def write_page(file: Path, template: str, **values: object) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("leafsight"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        certainty=certainty, counted=counted, inline=_inline, percent=percent, printable=printable
    )
    with atomic_file(file) as page:
        for part in environment.get_template(template).generate(mark=MAKER_MARK, **values):
            page.write(part.encode(errors="backslashreplace"))


def _inline(picture: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
