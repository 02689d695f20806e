"""`leafsight models`"""

import json
from collections.abc import Sequence

import click

from leafsight.cli import options
from leafsight.diagnosis.loading import DEFAULT_MODEL, bundled_names, load
from leafsight.diagnosis.model import Model
from leafsight.support.text import counted, percent, printable
from leafsight.taxonomy.labels import condition_of, crop_of, crops_without_healthy


@click.command(epilog="MODEL is a model file or a run folder, to describe in place of those.")
@click.argument("names", nargs=-1, metavar="[MODEL]...")
@options.table_or_json
def models(names: Sequence[str], output_format: str) -> None:
    """List the bundled models and what they know."""
    loaded = [load(name) for name in names or bundled_names()]
    if output_format == "json":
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
        if evidence := model.info.evidence_for(crop):
            remark += f" (from {evidence})"
        lines.append(f"  {crop}: {', '.join(known).replace('_', ' ')}{remark}")
    if plain := [label for label in model.labels if not crop_of(label)]:
        lines.append(f"  labels: {', '.join(plain)}")
    lines += [
        f"  Top-1 on {counted(score.photos, split + ' photo')}: {percent(score.accuracy)}"
        for split, score in model.info.scores.items()
    ]
    return lines + [f"  Data: {credit}" for credit in model.info.credits]
