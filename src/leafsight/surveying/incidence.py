"""Each block's incidence of each condition, and its change since an earlier trip."""

import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from leafsight.datasets.lists import columns_of, plain_heading
from leafsight.datasets.tables import read_table
from leafsight.errors import DataError, NoHeaderError, UsageError
from leafsight.support.intervals import (
    Interval,
    difference_interval,
    mean_interval,
    wilson_interval,
)
from leafsight.support.iteration import grouped
from leafsight.surveying.observations import Plant
from leafsight.surveying.trip import caseless
from leafsight.taxonomy.labels import crop_of, is_healthy, label_key, loose_spelling

BLOCKS_FILE = "blocks.csv"
_COUNTS = ("plants", "affected", "undecided", "sick_plants", "healthy_plants")
_ANY = ""  # In place of a label: any disease.


@dataclass(frozen=True)
class Incidence:
    """Undecided plants may have the condition or not, so each figure allows for both."""

    plants: int
    affected: int
    undecided: int
    earlier: "Incidence | None" = None

    @property
    def at_least(self) -> float:
        return self.affected / self.plants

    @property
    def at_most(self) -> float:
        return self._possible / self.plants

    @property
    def interval(self) -> Interval:
        low, _ = wilson_interval(self.affected, self.plants)
        return low, wilson_interval(self._possible, self.plants)[1]

    @property
    def change(self) -> float | None:
        """In the share that is surely affected."""
        return self.at_least - self.earlier.at_least if self.earlier else None

    @property
    def change_interval(self) -> Interval | None:
        if not (was := self.earlier):
            return None
        low, _ = difference_interval(self.affected, self.plants, was._possible, was.plants)
        return low, difference_interval(self._possible, self.plants, was.affected, was.plants)[1]

    @property
    def trend(self) -> Literal["up", "down", "unclear"] | None:
        """Up or down only beyond the noise, whichever way the undecided plants fall."""
        if not (bounds := self.change_interval):
            return None
        return "up" if bounds[0] > 0 else "down" if bounds[1] < 0 else "unclear"

    @property
    def _possible(self) -> int:
        return self.affected + self.undecided


@dataclass(frozen=True)
class Block:
    name: str
    plants: Sequence[Plant]
    conditions: Mapping[str, Incidence]
    sick: Incidence  # With anything, named or not.

    @property
    def healthy(self) -> int:
        return sum(plant.verdict.health == "healthy" for plant in self.plants)

    @property
    def severities(self) -> list[float]:
        """One for each plant, as leaves of one plant are not independent."""
        return [value for plant in self.plants if (value := plant.severity) is not None]

    @property
    def severity(self) -> float | None:
        return statistics.fmean(values) if (values := self.severities) else None

    @property
    def severity_interval(self) -> Interval | None:
        bounds = mean_interval(self.severities)
        return bounds and (max(bounds[0], 0), min(bounds[1], 100))


Earlier = Mapping[str, Mapping[str, Incidence]]  # By block, then by label.


def blocks_of(
    plants: Sequence[Plant], labels: Sequence[str], crop: str | None, earlier: Earlier
) -> list[Block]:
    conditions = _conditions(plants, labels, crop, earlier)
    by_key = grouped(earlier, block_key)
    blocks = []
    for name, own in grouped(plants, lambda plant: plant.block).items():
        alike = [name] if name in earlier else by_key.get(block_key(name), [])
        before = {label_key(k): v for k, v in earlier[alike[0]].items()} if len(alike) == 1 else {}
        rows = {
            label: replace(_incidence(own, label), earlier=before.get(label_key(label)))
            for label in conditions
        }
        states = [plant.verdict.health for plant in own]
        sick = Incidence(len(own), states.count("sick"), states.count("unknown"), before.get(_ANY))
        blocks.append(Block(name, own, rows, sick))
    return blocks


def block_key(name: str) -> str:
    """The same for North_01 and north 1. A spreadsheet drops such zeros."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", loose_spelling(name))


def read_earlier(folder: Path) -> Earlier:
    file = folder if folder.is_file() else folder / BLOCKS_FILE
    if not file.is_file():
        raise UsageError(f"{folder} holds no survey: it has no {BLOCKS_FILE}.")
    counted = list(map(plain_heading, _COUNTS))
    needed = {"block", "condition", *counted}
    try:
        table = read_table(file, lambda cells: needed <= set(map(plain_heading, cells)))
    except NoHeaderError as error:
        raise DataError(f"{file} is damaged, or not a survey's.") from error
    columns = columns_of(table)
    earlier: dict[str, dict[str, Incidence]] = {}
    for row, (line, _) in enumerate(table.rows):
        if not columns["condition"][row]:  # Such as a row of totals.
            continue
        cells = (re.fullmatch(r"(\d{1,9})([.,]0*)?", columns[name][row]) for name in counted)
        counts = [int(cell[1]) if cell else -1 for cell in cells]
        plants, affected, undecided, sick, healthy = counts
        if min(counts) < 0 or plants < max(affected + undecided, sick + healthy, 1):
            raise DataError(f"{file}, line {line}: the counts of plants do not add up.")
        block = earlier.setdefault(columns["block"][row], {})
        block[columns["condition"][row]] = Incidence(plants, affected, undecided)
        block[_ANY] = Incidence(plants, sick, plants - sick - healthy)
    if not earlier:
        raise DataError(f"{file} lists no blocks.")
    alike = grouped(earlier, caseless).values()
    return {names[0]: _summed([earlier[name] for name in names]) for names in alike}


def _summed(blocks: Sequence[Mapping[str, Incidence]]) -> dict[str, Incidence]:
    """A survey of 0.4.0 counted North and north apart."""
    by_label = grouped((row for block in blocks for row in block.items()), lambda row: row[0])
    return {
        label: Incidence(
            sum(part.plants for _, part in rows),
            sum(part.affected for _, part in rows),
            sum(part.undecided for _, part in rows),
        )
        for label, rows in by_label.items()
    }


def _incidence(plants: Sequence[Plant], label: str) -> Incidence:
    states = [plant.has(label) for plant in plants]
    return Incidence(len(states), states.count(True), states.count(None))


def _conditions(
    plants: Sequence[Plant], labels: Sequence[str], crop: str | None, earlier: Earlier
) -> list[str]:
    """Every disease of the trip's crops, since none in thirty plants is a finding too."""
    verdicts = [photo for plant in plants for photo in plant.verdict.photos]
    found = {label for plant in plants for label in plant.verdict.found}
    before = {label_key(k) for rows in earlier.values() for k, v in rows.items() if v.affected}
    crops = {v.crop for v in verdicts if v.crop or v.status == "ok"} | ({crop} if crop else set())
    crops = crops or {crop_of(v.label) for v in verdicts if v.label} or set(map(crop_of, labels))
    own = {label for label in labels if crop_of(label) in crops or label_key(label) in before}
    return sorted(label for label in own | found if not is_healthy(label))
