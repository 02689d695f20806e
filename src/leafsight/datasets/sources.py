"""The public sets that a photo's `source` may name. Each is a row of sources.csv."""

import csv
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from leafsight.datasets.examples import Example
from leafsight.errors import DataError
from leafsight.taxonomy.labels import crop_of, is_other

TERMS_FILE = "TERMS.txt"
LEAF_MAP_FILE = "leaf-map.json"


@dataclass(frozen=True)
class Source:
    name: str
    setting: str  # lab, field, mixed, web or "no leaf"
    title: str
    terms: str

    @property
    def credit(self) -> str:
        return f"{self.title}: {self.terms}."


with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as _file:
    SOURCES = {row["name"]: Source(**row) for row in csv.DictReader(_file)}


def credits_for(sources: Iterable[str]) -> list[str]:
    named = set(sources)
    return [source.credit for source in SOURCES.values() if source.name in named]


def with_source(examples: list[Example], folder: Path) -> list[Example]:
    """A downloaded set is known by its terms file, and PlantVillage's leaves by its leaf map."""
    if (folder / TERMS_FILE).is_file():
        terms = (folder / TERMS_FILE).read_text("utf-8", errors="replace")
        source = next((s.name for s in SOURCES.values() if terms.startswith(s.title)), "")
        examples = [replace(example, source=source) for example in examples]
    # In a clone of its repository, the map lies two folders above raw/color.
    in_clone = folder.parent.parent if folder.parent.name == "raw" else folder
    for file in (folder / LEAF_MAP_FILE, in_clone / LEAF_MAP_FILE):
        if file.is_file():
            return _grouped_by_leaf(examples, file)
    return examples


def _grouped_by_leaf(examples: list[Example], leaf_map: Path) -> list[Example]:
    """The map takes a shot's name, such as `rs_hl 9816`, to leaves, as `class:::number`."""

    def leaf_of(example: Example) -> str:
        shot = re.sub(r"^.*___|copy.*$|_final_masked", "", example.path.stem).strip().lower()
        leaves = leaves_of.get(shot, [])
        # Shots of two classes can share a name, and the map spells some classes its own way.
        own = [leaf for leaf in leaves if leaf.startswith(f"{example.label}:::")] or leaves
        return str(own[0]) if len(own) == 1 else f"{example.label}:::{shot}"

    try:
        leaves_of = json.loads(leaf_map.read_bytes())
        return [replace(example, group=leaf_of(example)) for example in examples]
    except (ValueError, TypeError, AttributeError) as error:
        raise DataError(f"{leaf_map} is damaged, or not PlantVillage's leaf map.") from error


def crop_sources(examples: Iterable[Example]) -> dict[str, dict[str, str]]:
    """By crop, the setting of each source of its photos. That of a user's own source is empty."""
    crops: dict[str, dict[str, str]] = {}
    for label, name in sorted({(example.label, example.source) for example in examples}):
        if name and not is_other(label) and (crop := crop_of(label)):
            crops.setdefault(crop, {})[name] = SOURCES[name].setting if name in SOURCES else ""
    return crops
