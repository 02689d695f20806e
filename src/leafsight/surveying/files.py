"""A survey as files for a spreadsheet and for a map."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TypeAlias

from leafsight.photos.capture import Position
from leafsight.support.files import atomic_file, write_atomically
from leafsight.support.intervals import Interval
from leafsight.support.text import csv_line, printable
from leafsight.surveying.incidence import BLOCKS_FILE, Block, Incidence
from leafsight.surveying.observations import Plant, SeenPhoto

PHOTOS_FILE, PLANTS_FILE, MAP_FILE = "photos.csv", "plants.csv", "survey.geojson"
FILES = (PHOTOS_FILE, PLANTS_FILE, BLOCKS_FILE, MAP_FILE)

Row: TypeAlias = dict[str, Any]


def write_files(out: Path, blocks: Sequence[Block], severity: bool, compared: bool) -> None:
    plants = [plant for block in blocks for plant in block.plants]
    _write_csv(out / PHOTOS_FILE, (_photo_row(p) for plant in plants for p in plant.photos))
    _write_csv(out / PLANTS_FILE, (_plant_row(plant, severity) for plant in plants))
    _write_csv(out / BLOCKS_FILE, _block_rows(blocks, severity, compared))
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": position[::-1]},
            "properties": {
                name: printable(value) if isinstance(value, str) else value
                for name, value in _plant_row(plant, severity).items()
            },
        }
        for plant in plants
        if (position := plant.position)
    ]
    collection = {"type": "FeatureCollection", "features": features}
    write_atomically(out / MAP_FILE, json.dumps(collection, ensure_ascii=False) + "\n")


def _write_csv(file: Path, rows: Iterable[Row]) -> None:
    with atomic_file(file) as sheet:
        for number, row in enumerate(rows):
            # Without the mark at the start, Excel misreads accents.
            text = f"\ufeff{csv_line(row)}" * (not number) + csv_line(row.values())
            sheet.write(text.encode(errors="backslashreplace"))


def _photo_row(photo: SeenPhoto) -> Row:
    shot, verdict = photo.shot, photo.verdict
    telling = verdict.doubt != "no_leaf"
    row = {
        "path": str(shot.path),
        "block": shot.block,
        "plant": shot.plant,
        "status": verdict.status,
        "diagnosis": verdict.label if verdict.status == "ok" else None,
        "health": verdict.health,
        "crop": verdict.crop,
        "likeliest": verdict.label if telling else None,
        "confidence": verdict.confidence if telling and not shot.correction else None,
        "corrected": "yes" if shot.correction else "no",
        "reason": verdict.reason,
        **_when_and_where(photo.time, photo.position),
    }
    if found := photo.severity:
        row |= {"severity": found.severity, "lesions": found.lesions}
        row["severity_reason"] = found.reason
    return row | vars(photo.fix)


def _plant_row(plant: Plant, severity: bool) -> Row:
    verdict = plant.verdict
    named = verdict.found or (str(verdict.label),)
    return {
        "block": plant.block,
        "plant": plant.name,
        "status": verdict.status,
        "diagnosis": "; ".join(named) if verdict.status == "ok" else None,
        "found": "; ".join(verdict.found) or None,
        "health": verdict.health,
        "crop": verdict.crop,
        "photos": len(plant.photos),
        "reason": verdict.reason,
        **_when_and_where(plant.time, plant.position),
        **({"severity": _rounded(plant.severity)} if severity else {}),
    }


def _block_rows(blocks: Sequence[Block], severity: bool, compared: bool) -> Iterator[Row]:
    for block in blocks:
        whole: Row = {"sick_plants": block.sick.affected, "healthy_plants": block.healthy}
        if severity:
            whole |= {
                "severity_plants": len(block.severities),
                "severity": _rounded(block.severity),
            }
            whole |= _bounds("severity", block.severity_interval, 1)
        for label, incidence in block.conditions.items():
            yield {
                "block": block.name,
                "condition": label,
                **_counts(incidence),
                "percent_at_least": _rounded(100 * incidence.at_least),
                "percent_at_most": _rounded(100 * incidence.at_most),
                **_bounds("percent", incidence.interval, 100),
                **(_change(incidence) if compared else {}),
                **whole,
            }


def _counts(incidence: Incidence | None, prefix: str = "") -> Row:
    names = ("plants", "affected", "undecided")
    return {prefix + name: incidence and getattr(incidence, name) for name in names}


def _change(incidence: Incidence) -> Row:
    return {
        **_counts(incidence.earlier, "earlier_"),
        "change": None if incidence.change is None else _rounded(100 * incidence.change),
        **_bounds("change", incidence.change_interval, 100),
        "trend": incidence.trend,
    }


def _bounds(name: str, interval: Interval | None, scale: int) -> Row:
    low, high = (_rounded(scale * bound) for bound in interval) if interval else (None, None)
    return {f"{name}_low": low, f"{name}_high": high}


def _when_and_where(time: datetime | None, position: Position | None) -> Row:
    """A spreadsheet takes a time with an offset for text, so the offset has a column of its own."""
    latitude, longitude = position or (None, None)
    offset = time.utcoffset() if time else None
    return {
        "time": time and time.replace(tzinfo=None).isoformat(" ", "seconds"),
        "utc_offset_hours": None if offset is None else offset.total_seconds() / 3600,
        "latitude": latitude,
        "longitude": longitude,
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 2)
