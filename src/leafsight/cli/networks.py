"""`leafsight networks`"""

import json
from typing import Annotated

import typer

from leafsight.cli.options import Format, TableOrJson
from leafsight.text import text_table


def networks(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Only these. Any timm name works too."),
    ] = None,
    classes: Annotated[int, typer.Option(min=1, max=100_000)] = 20,
    output_format: Format = TableOrJson.TABLE,
) -> None:
    """Count each network's parameters and MFLOPs at 224×224."""
    from leafsight.networks.catalogue import NAMES
    from leafsight.networks.costs import costs_of

    costs = {name: costs_of(name, classes) for name in names or NAMES}
    if output_format is TableOrJson.JSON:
        print(json.dumps([{"name": name, **vars(cost)} for name, cost in costs.items()]))
    else:
        rows = [(name, f"{c.parameters:11,}", f"{c.mflops:8.2f}") for name, c in costs.items()]
        print(text_table([("name", " parameters", "  MFLOPs"), *rows]))
