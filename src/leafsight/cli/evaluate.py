"""`leafsight evaluate`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from leafsight.cli.options import Crop, Data, Format, ModelName, Report, TableOrJson
from leafsight.diagnosis.model import DEFAULT_MODEL, load
from leafsight.files import check_replaceable, write_atomically
from leafsight.progress import say, track
from leafsight.text import text_table


def evaluate(
    data: Data,
    model: ModelName = DEFAULT_MODEL,
    split: Annotated[
        str | None, typer.Option(help="train, val, test or all.", show_default="test")
    ] = None,
    crop: Crop = None,
    output_format: Format = TableOrJson.TABLE,
    report: Report = None,
    confusion: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Also draw the confusion matrix.")
    ] = None,
) -> None:
    """Score a model on labelled photos that it has not learned from."""
    from leafsight.datasets import read_examples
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

    if output_format is TableOrJson.JSON:
        print(json.dumps(scores.model_dump()), flush=True)
    else:
        tables = (f"{title}\n{text_table(rows)}" for title, rows in score_tables(scores).items())
        print("\n".join(headlines(scores)), *tables, sep="\n\n", flush=True)
    if confusion:
        from leafsight.evaluation.plots import confusion_picture

        write_atomically(confusion, confusion_picture(scores.confusion))
        say(f"Wrote {confusion}.")
    if report:
        from leafsight.evaluation.report import write_score_report

        write_score_report(report, loaded, outcomes, scores, crop)
        say(f"Wrote {report}.")
    raise typer.Exit(int(bool(scores.unreadable)))
