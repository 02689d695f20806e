"""`leafsight survey`"""

import sys
from pathlib import Path
from typing import Any

import click

from leafsight.cli import options
from leafsight.support.progress import say


@click.command(
    epilog="FOLDER holds block/plant/photo, or block/photo or just photos, each of one plant. It "
    "may also be the ZIP file that the page exports."
)
@click.argument("folder", type=options.PATH)
@click.option("--out", type=options.PATH, required=True, metavar="DIR", help="For the results.")
@options.model
@options.crop
@click.option("--severity", is_flag=True, help="Also measure each leaf's diseased percentage.")
@click.option("--severity-model", metavar="MODEL", help="Measure it with a model of your own.")
@click.option(
    "--against", type=options.PATH, metavar="EARLIER_DIR", help="Compare with an earlier survey."
)
@click.option(
    "--corrections", type=options.PATH, metavar="FILE", help="Labels saved from the report."
)
@click.option("--one-block", is_flag=True, help="FOLDER holds plant/photo.")
def survey(
    folder: Path, out: Path, severity: bool, severity_model: str | None, **choices: Any
) -> None:
    """Count the plants with each condition, for each block of a trip."""
    from leafsight.surveying import pipeline
    from leafsight.surveying.report import REPORT_FILE, survey_text

    result = pipeline.survey(folder, out, severity=severity_model or severity, **choices)
    print(survey_text(result))
    say(f"Wrote {out / REPORT_FILE}, and beside it three CSV files and a GeoJSON map.")
    sys.exit(int(any(photo.verdict.status == "unreadable" for photo in result.photos)))
