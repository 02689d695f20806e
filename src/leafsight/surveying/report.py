"""The survey as one page, and as a table for the terminal."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from leafsight.diagnosis.model import Model
from leafsight.support.html import write_page
from leafsight.support.text import certainty, printable, text_table
from leafsight.surveying.incidence import Block, Incidence
from leafsight.surveying.observations import Plant, SeenPhoto, earliest
from leafsight.surveying.plant_map import WIDTH, plant_map
from leafsight.taxonomy.conditions import NOTES_CAVEAT
from leafsight.taxonomy.labels import crop_of, is_no_leaf, is_other, plain_name

REPORT_FILE = "report.html"


@dataclass(frozen=True)
class Survey:
    name: str
    blocks: list[Block]
    unvisited: list[str]  # Blocks of the earlier trip only.

    @property
    def plants(self) -> list[Plant]:
        return [plant for block in self.blocks for plant in block.plants]

    @property
    def photos(self) -> list[SeenPhoto]:
        return [photo for plant in self.plants for photo in plant.photos]


class Thumbnails:
    """They wait on disk, so that memory stays flat."""

    def __init__(self, file: IO[bytes], count: int) -> None:
        self._file, self._places = file, dict[Path, tuple[int, int]]()
        # Smaller where there are many, so that the page stays near 30 MB.
        self.side = round(min(max(480 * (400 / count) ** 0.5, 160), 480))

    @classmethod
    @contextlib.contextmanager
    def for_photos(cls, count: int) -> Iterator["Thumbnails"]:
        with tempfile.TemporaryFile() as file:
            yield cls(file, count)

    def add(self, photo: Path, picture: bytes) -> None:
        self._places[photo] = self._file.tell(), self._file.write(picture)

    def of(self, photo: Path) -> bytes:
        start, length = self._places[photo]
        self._file.seek(start)
        return self._file.read(length)


def noteworthy(block: Block) -> dict[str, Incidence]:
    """The conditions that were found, now or on the earlier trip. The commonest comes first."""
    rows = sorted(block.conditions.items(), key=lambda row: -row[1].affected)
    return {k: v for k, v in rows if v.affected or (v.earlier and v.earlier.affected)}


def share_range(low: float, high: float) -> str:
    return f"{low:.0%}" if low == high else f"{100 * low:.0f} to {high:.0%}"


def change_text(incidence: Incidence) -> str:
    if not (was := incidence.earlier):
        return ""
    trend = {"up": "up, beyond the noise", "down": "down, beyond the noise"}
    verdict = trend.get(str(incidence.trend), "no clear change")
    return f"was {share_range(was.at_least, was.at_most)}: {verdict}"


def survey_text(survey: Survey) -> str:
    rows: list[tuple[str, ...]] = [
        ("block", "condition", "plants", "affected", "undecided", "incidence", "95% interval", "")
    ]
    for block in survey.blocks:
        named = {plain_name(label): row for label, row in noteworthy(block).items()}
        for name, row in ({"any disease": block.sick} | named).items():
            counts = map(str, (row.plants, row.affected, row.undecided))
            shares = share_range(row.at_least, row.at_most), share_range(*row.interval)
            rows.append((block.name, name, *counts, *shares, change_text(row)))
        if block.severity is not None:
            bounds = block.severity_interval
            interval = f"{bounds[0]:.1f} to {bounds[1]:.1f}%" if bounds else "-"
            figures = str(len(block.severities)), "", "", f"{block.severity:.1f}%", interval, ""
            rows.append((block.name, "mean severity", *figures))
    return text_table(rows)


def write_report(
    file: Path, survey: Survey, model: Model, crop: str | None, severity: bool, pictures: Thumbnails
) -> None:
    plants, photos = survey.plants, survey.photos
    found = sorted({label for block in survey.blocks for label in noteworthy(block)})
    crops = {crop} if crop else {plant.verdict.crop for plant in plants}
    days = sorted({photo.time.date() for photo in photos if photo.time})
    labels = {*model.labels, *(p.shot.correction for p in photos if p.shot.correction)}
    labels |= set([label for label in model.info.labels if is_no_leaf(label)][:1])
    write_page(
        file,
        "survey.html",
        survey=survey,
        model=model,
        model_name=Path(model.name).name,
        days=[day.isoformat() for day in dict.fromkeys(days[:1] + days[-1:])],
        crops=sorted(filter(None, crops)),
        crop_given=bool(crop),
        found=found,
        severity=severity,
        plant_numbers={(p.block, p.name): number for number, p in enumerate(plants)},
        data={
            "trip": f"{photos[0].shot.path} {earliest(photo.time for photo in photos)}",
            "names": {label: _name(model, label) for label in sorted(labels)},
            "usual": sorted(label for label in labels if crop_of(label) in crops),
            "plants": [_plant_data(plant, found, model) for plant in plants],
        },
        thumbnails=(pictures.of(photo.shot.path) for photo in photos),
        noteworthy=noteworthy,
        share_range=share_range,
        change_text=change_text,
        plant_map=plant_map,
        map_width=WIDTH,
        caveat=NOTES_CAVEAT,
    )


def _name(model: Model, label: str) -> str:
    return "Not a leaf" if is_other(label) and is_no_leaf(label) else model.describe(label).name


def _plant_data(plant: Plant, found: Sequence[str], model: Model) -> dict[str, Any]:
    return {
        "block": printable(plant.block),
        "name": printable(plant.name),
        "health": plant.verdict.health,
        "has": {label: state for label in found if (state := plant.has(label)) is not False},
        "photos": [_photo_data(photo, model) for photo in plant.photos],
    }


def _photo_data(photo: SeenPhoto, model: Model) -> dict[str, Any]:
    verdict, measured, remarks = photo.verdict, photo.severity, [photo.verdict.reason]
    name = _name(model, str(verdict.label))
    if verdict.status == "ok" and not photo.shot.correction:
        remarks.append(f"{certainty(verdict.confidence or 0)} sure.")
    elif verdict.doubt in ("close_call", "unfamiliar", "suspect_marks"):
        remarks.append(f"Likeliest: {name}." if verdict.shows_heat else None)
    if measured and verdict.status != "unreadable":
        remarks.append(
            f"No severity: {measured.reason}"
            if measured.reason
            else f"Severity {measured.severity:.1f}%."
        )
    titles = {"ok": name, "unsure": verdict.summary or "Unsure", "unreadable": "Not read"}
    return {
        "path": str(photo.shot.path),
        "file": printable(photo.shot.path.name),
        "kind": verdict.health if verdict.status == "ok" else verdict.status,
        "title": titles[verdict.status],
        "remark": " ".join(filter(None, remarks)),
        "shortlist": verdict.shortlist[:3],
        "correction": photo.shot.correction,
    }
