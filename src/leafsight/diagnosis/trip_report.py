"""One self-contained page for a scouting trip."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from leafsight.diagnosis.pictures import Card
from leafsight.diagnosis.results import Diagnosis
from leafsight.support.html import write_page
from leafsight.taxonomy.conditions import NOTES_CAVEAT, describe
from leafsight.taxonomy.labels import is_healthy


def write_trip_report(
    file: Path, model_name: str, cards: Sequence[Card], plant: Diagnosis | None
) -> None:
    results = [card.result for card in cards]
    write_page(
        file,
        "trip.html",
        model=Path(model_name).name,
        plant=plant,
        cards=cards,
        found=Counter(result.label for result in results if result.status == "ok").most_common(),
        statuses=Counter(result.status for result in results),
        describe=describe,
        is_healthy=is_healthy,
        caveat=NOTES_CAVEAT,
    )
