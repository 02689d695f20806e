"""`leafsight models`"""

import json
from typing import Annotated

import typer

from leafsight.cli.options import Format, TableOrJson
from leafsight.diagnosis.model import DEFAULT_MODEL, Model, bundled_names, load
from leafsight.labels import condition_of, crop_of, crops_without_healthy
from leafsight.text import counted, percent, printable


def models(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[MODEL]...", help="Model files or runs, in place of the bundled."),
    ] = None,
    output_format: Format = TableOrJson.TABLE,
) -> None:
    """List the bundled models and what they know."""
    loaded = [load(name) for name in names or bundled_names()]
    if output_format is TableOrJson.JSON:
        print(json.dumps([{"name": m.name, **m.info.summary()} for m in loaded]))
    else:
        print("\n\n".join("\n".join(map(printable, _lines(model))) for model in loaded))


def _lines(model: Model) -> list[str]:
    origin, without_healthy = model.info.origin, crops_without_healthy(model.labels)
    lines = [
        f"{model.name}{' (the default)' * (model.name == DEFAULT_MODEL)}: {origin.network}, "
        f"{counted(origin.parameters, 'parameter')}, trained on {origin.data}"
    ]
    for crop in model.crops:
        known = [condition_of(label) for label in model.labels if crop_of(label) == crop]
        remark = " (no healthy class, so always unsure)" * (crop in without_healthy)
        lines.append(f"  {crop}: {', '.join(known).replace('_', ' ')}{remark}")
    if plain := [label for label in model.labels if not crop_of(label)]:
        lines.append(f"  labels: {', '.join(plain)}")
    lines += [
        f"  Top-1 on {counted(score.photos, split + ' photo')}: {percent(score.accuracy)}"
        for split, score in model.info.scores.items()
    ]
    return lines + [f"  Data: {credit}" for credit in model.info.credits]
