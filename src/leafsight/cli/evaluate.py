"""`leafsight evaluate`"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import click

from leafsight import api
from leafsight.cli import options
from leafsight.diagnosis.loading import DEFAULT_MODEL
from leafsight.errors import UsageError
from leafsight.support.text import text_table


@click.command(epilog=options.DATA_EPILOG)
@options.data
@options.model
@click.option("--split", metavar="NAME", help="train, val, test (the default) or all.")
@options.crop
@options.table_or_json
@options.report
@click.option(
    "--confusion", type=options.PATH, metavar="FILE.png", help="Also draw the confusion matrix."
)
@click.option(
    "--scatter", type=options.PATH, metavar="FILE.png", help="For masks: measured against true."
)
def evaluate(
    data: Path,
    model: str,
    split: str | None,
    crop: str | None,
    output_format: str,
    report: Path | None,
    confusion: Path | None,
    scatter: Path | None,
) -> None:
    """Score a model on labelled photos or masks that are new to it."""
    from leafsight.datasets.masks import is_mask_list
    from leafsight.evaluation.tables import headlines, score_tables

    if is_mask_list(data):
        from leafsight.evaluation.severity import severity_table

        if crop or report or confusion:
            raise UsageError("A list of masks takes no --crop, --report or --confusion.")
        own = None if model == DEFAULT_MODEL else model
        by_source = api.evaluate_severity(data, own, split=split, scatter=scatter)
        as_json = json.dumps(by_source, default=vars)
        print(as_json if output_format == "json" else severity_table(by_source))
        return
    if scatter:
        raise UsageError("--scatter goes with a list of masks.")
    scores = api.evaluate(data, model, split=split, crop=crop, report=report, confusion=confusion)
    if output_format == "json":
        print(json.dumps(asdict(scores)))
    else:
        tables = (f"{title}\n{text_table(rows)}" for title, rows in score_tables(scores).items())
        print("\n".join(headlines(scores)), *tables, sep="\n\n")
    sys.exit(int(bool(scores.unreadable)))
