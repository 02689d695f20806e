"""`leafsight severity`"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import click
from rich.cells import cell_len

from leafsight import api
from leafsight.cli import options
from leafsight.support.progress import track
from leafsight.support.text import aligned, csv_line, printable

_HEADER = ("photo", "status", "severity", "lesions")


@click.command(epilog="PATH is a photo of one leaf on a plain background, or a folder of them.")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--model", metavar="MODEL", help="A severity model's file or run, if not our own.")
@click.option("--masks", type=options.PATH, metavar="DIR", help="Write masks and overlays here.")
@options.table_json_or_csv
def severity(
    paths: Sequence[str], model: str | None, masks: Path | None, output_format: str
) -> None:
    """Measure the percentage of each leaf that is diseased."""
    from leafsight.photos.finding import find_photos

    names, failed = find_photos(paths), False
    results = (
        api.severity_many(names, model=model, masks=masks)
        if len(names) > 1
        else [api.severity(names[0], model=model, masks=masks)]
    )
    columns = ["path", "status", "severity", "lesions", "reason"] + ["mask", "overlay"] * bool(
        masks
    )
    widths = (min(max(map(cell_len, map(printable, (*names, "photo")))), 100), 10, 8, 0)
    if output_format != "json":
        print(csv_line(columns).rstrip() if output_format == "csv" else aligned(_HEADER, widths))
    for result in track(results, len(names), "Measuring", printed=True):
        failed |= result.status == "unreadable"
        if output_format == "json":
            print(json.dumps(result.as_dict()))
        elif output_format == "csv":
            print(csv_line(map(result.as_dict().get, columns)), end="")
        else:
            found = ("", "") if result.reason else (f"{result.severity:.1f}%", str(result.lesions))
            print(aligned((printable(str(result.path)), result.status, *found), widths))
            if remark := result.reason or result.overlay_file:
                print(f"    {printable(remark)}")
    sys.exit(int(failed))
