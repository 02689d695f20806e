"""Scores as sentences and rows of text, for the terminal and the report alike."""

from leafsight.evaluation.scores import Scores
from leafsight.support.intervals import Interval
from leafsight.support.text import counted, percent


def with_interval(share: float | None, interval: Interval | None) -> str:
    bounds = f" ({100 * interval[0]:.1f} to {100 * interval[1]:.1f})" if interval else ""
    return percent(share) + bounds


def headlines(scores: Scores) -> list[str]:
    lines = []
    if scores.accuracy_interval:
        low, high = (percent(bound) for bound in scores.accuracy_interval)
        lines += [
            f"Top-1 {percent(scores.accuracy, 2)} (95% interval {low} to {high}) on "
            f"{counted(scores.photos, 'photo')}, split: {scores.split}.",
            f"Macro precision {percent(scores.macro_precision)}, recall "
            f"{percent(scores.macro_recall)}, F1 {percent(scores.macro_f1)}.",
            f"Answered {percent(scores.share_answered)}, of which "
            f"{percent(scores.right_among_answered)} were right."
            if scores.share_answered
            else "It was unsure of every photo.",
        ]
    left_out = {
        "with labels that the model cannot name": sum(
            unknown.photos for unknown in scores.unknown_labels.values()
        ),
        "that the model was trained or tuned on": scores.left_out_as_seen,
        "that could not be read": len(scores.unreadable),
    }
    return lines + [
        f"Not in top-1: {counted(n, 'photo')} {why}." for why, n in left_out.items() if n
    ]


def score_tables(scores: Scores) -> dict[str, list[tuple[str, ...]]]:
    """By title. Each starts with its header, and brackets hold 95% intervals."""
    tables: dict[str, list[tuple[str, ...]]] = {
        "By source": [
            ("source", "photos", "top-1", "answered", "right among answered", "sick called healthy")
        ],
        "By class": [("class", "photos", "precision", "recall", "F1")],
        "Labels that the model cannot name": [
            ("label", "photos", "got a diagnosis", "called healthy")
        ],
    }
    sources, classes, unknown = tables.values()
    for source, part in scores.per_source.items():
        shares = (part.share_answered, part.right_among_answered, part.sick_answered_healthy)
        accuracy = with_interval(part.accuracy, part.accuracy_interval)
        sources.append((source, f"{part.photos:,}", accuracy, *map(percent, shares)))
    for label, one in scores.per_class.items():
        precision = with_interval(one.precision, one.precision_interval)
        recall = with_interval(one.recall, one.recall_interval)
        classes.append((label, f"{one.photos:,}", precision, recall, percent(one.f1)))
    for label, other in scores.unknown_labels.items():
        rates = map(percent, (other.share_answered, other.answered_healthy))
        unknown.append((label, f"{other.photos:,}", *rates))
    return {title: rows for title, rows in tables.items() if len(rows) > 1}
