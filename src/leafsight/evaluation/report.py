"""One self-contained page on how well a model did."""

from collections.abc import Sequence
from pathlib import Path

from leafsight.diagnosis.model import Model
from leafsight.diagnosis.report import illustrate
from leafsight.evaluation.plots import confidence_picture, confusion_picture
from leafsight.evaluation.scores import Outcome, Scores, scorable
from leafsight.evaluation.tables import headlines, score_tables
from leafsight.support.html import write_page
from leafsight.taxonomy.labels import plain_name

_MISTAKES_SHOWN = 12


def write_score_report(
    file: Path,
    model: Model,
    outcomes: Sequence[Outcome],
    scores: Scores,
    crop: str | None = None,
    curves: bytes | None = None,
) -> None:
    scored = scorable(outcomes, model.labels)
    mistakes = sorted((o for o in scored if not o.right), key=lambda o: -(o.result.confidence or 0))
    worst = [outcome.example for outcome in mistakes[:_MISTAKES_SHOWN]]
    results = model.diagnose_many([e.path for e in worst], crop=crop, heat=model.has_heatmaps)
    write_page(
        file,
        "scores.html",
        origin=model.info.origin,
        headlines=headlines(scores),
        tables=score_tables(scores),
        curves=curves,
        confusion=confusion_picture(scores.confusion) if scored else None,
        confidence=confidence_picture(scored) if scored else None,
        mistakes=[
            (example, illustrate(example.path, result, model.info.framing))
            for example, result in zip(worst, results, strict=True)
            if result.label
        ],
        plain_name=plain_name,
    )
