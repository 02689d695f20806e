"""`leafsight networks`"""

import json
from collections.abc import Sequence

import click

from leafsight.cli import options
from leafsight.support.text import text_table


@click.command(epilog="With NAME, only those networks. Any timm name works too.")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--classes", type=click.IntRange(1, 100_000), default=20, metavar="N")
@options.table_or_json
def networks(names: Sequence[str], classes: int, output_format: str) -> None:
    """Count each network's parameters and MFLOPs at 224×224."""
    from leafsight.networks.catalogue import NAMES
    from leafsight.networks.costs import costs_of

    costs = {name: costs_of(name, classes) for name in names or NAMES}
    if output_format == "json":
        print(json.dumps([{"name": name, **vars(cost)} for name, cost in costs.items()]))
    else:
        rows = [(name, f"{c.parameters:11,}", f"{c.mflops:8.2f}") for name, c in costs.items()]
        print(text_table([("name", " parameters", "  MFLOPs"), *rows]))
