"""`leafsight diagnose`"""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from leafsight.cli.options import Crop, ModelName, Report
from leafsight.cli.verdict_lines import OutputFormat, VerdictPrinter
from leafsight.diagnosis.model import DEFAULT_MODEL, Model, load
from leafsight.diagnosis.pictures import Card, illustrate
from leafsight.diagnosis.together import one_verdict
from leafsight.errors import DataError, UsageError
from leafsight.files import check_replaceable
from leafsight.folders import photos_under
from leafsight.parallel import map_in_order
from leafsight.photos import PhotoSource
from leafsight.progress import say, track

EXAMPLE_NAME = "a drawing of a leaf"


def diagnose(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH...", help="Photos, or folders to search at any depth."),
    ] = None,
    model: ModelName = DEFAULT_MODEL,
    crop: Crop = None,
    output_format: Annotated[OutputFormat, typer.Option("--format")] = OutputFormat.TABLE,
    heatmaps: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each photo's heat map here.")
    ] = None,
    report: Report = None,
    together: Annotated[
        bool, typer.Option("--together", help="One verdict for photos of one plant.")
    ] = False,
    example: Annotated[
        bool, typer.Option("--example", help="Try it on a leaf that leafsight draws.")
    ] = False,
) -> None:
    """Name the disease on each leaf, or say why it is unsure."""
    if not paths and not example:
        raise UsageError("Give a photo or a folder. Without one, try: leafsight diagnose --example")
    loaded = load(model)
    if report:
        check_replaceable(report)
    names = _find_photos(paths or [])
    sources: list[PhotoSource] = [*names]
    if example:
        from leafsight.diagnosis.drawing import draw_leaf

        say("This is a drawing, not a photo, so the model may well be unsure of it.")
        names, sources = [EXAMPLE_NAME, *names], [draw_leaf(), *sources]

    cards = _cards(loaded, names, sources, crop, heatmaps, thumbnails=report is not None)
    printer = VerdictPrinter(output_format, names, loaded.labels, heatmaps is not None)
    kept, failed = [], False
    for card in track(cards, len(names), "Diagnosing", printed=True):
        failed |= card.result.status == "unreadable"
        if report or together:
            kept.append(card)
        if not together:
            printer.print_photo(card.result)
    plant = one_verdict([card.result for card in kept]) if together else None
    if plant:
        printer.print_plant(plant)
    if report:
        from leafsight.diagnosis.trip_report import write_trip_report

        write_trip_report(report, model, kept, plant)
        say(f"Wrote {report}.")
    raise typer.Exit(int(failed))


def _find_photos(paths: list[str]) -> list[str]:
    found = []
    for path in paths:
        if not os.path.isdir(path):
            found.append(path)
            continue
        photos = list(map(str, photos_under(Path(path))))
        if not photos:
            say(f"There are no photos in {path}.")
        found += photos
    if paths and not found:
        raise DataError("Nothing was found to diagnose.")
    return found


def _cards(
    model: Model,
    names: list[str],
    sources: list[PhotoSource],
    crop: str | None,
    heatmaps: Path | None,
    thumbnails: bool,
) -> Iterator[Card]:
    heat = heatmaps is not None or (thumbnails and model.has_heatmaps)
    unnamed = model.diagnose_many(sources, crop=crop, heat=heat)
    results = (replace(result, path=name) for result, name in zip(unnamed, names, strict=True))
    if heatmaps is None and not thumbnails:
        return map(Card, results)
    return map_in_order(
        lambda pair: illustrate(*pair, model.info.framing, heatmaps, thumbnails),
        zip(sources, results, strict=True),
    )
