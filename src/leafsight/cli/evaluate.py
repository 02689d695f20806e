"""`leafsight evaluate`"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import click

from leafsight.cli import options
from leafsight.diagnosis.loading import load
from leafsight.support.files import check_replaceable, write_atomically
from leafsight.support.progress import say, track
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
def evaluate(
    data: Path,
    model: str,
    split: str | None,
    crop: str | None,
    output_format: str,
    report: Path | None,
    confusion: Path | None,
) -> None:
    """Score a model on labelled photos that it has not learned from."""
    from leafsight.datasets.reading import read_examples
    from leafsight.evaluation.scores import Outcome, score
    from leafsight.evaluation.selection import select
    from leafsight.evaluation.tables import headlines, score_tables

    for file in filter(None, (report, confusion)):
        check_replaceable(file)
    loaded = load(model)
    chosen = select(read_examples(data), loaded.info, split)
    results = loaded.diagnose_many([example.path for example in chosen.examples], crop=crop)
    outcomes = list(map(Outcome, chosen.examples, track(results, len(chosen.examples), "Scoring")))
    for outcome in outcomes:
        if outcome.result.status == "unreadable":
            say(f"{outcome.example.path} is unreadable. {outcome.result.reason}")
    scores = score(outcomes, loaded.labels, chosen.split)
    scores.left_out_as_seen = chosen.left_out_as_seen

    if output_format == "json":
        print(json.dumps(asdict(scores)))
    else:
        tables = (f"{title}\n{text_table(rows)}" for title, rows in score_tables(scores).items())
        print("\n".join(headlines(scores)), *tables, sep="\n\n")
    if confusion:
        from leafsight.evaluation.plots import confusion_picture

        write_atomically(confusion, confusion_picture(scores.confusion))
        say(f"Wrote {confusion}.")
    if report:
        from leafsight.evaluation.report import write_score_report

        write_score_report(report, loaded, outcomes, scores, crop)
        say(f"Wrote {report}.")
    sys.exit(int(bool(scores.unreadable)))
