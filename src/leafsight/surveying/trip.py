"""Which photo shows which plant of which block: from folders, or from the page's export."""

import math
import re
import shutil
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from leafsight.datasets.lists import columns_of, plain_heading
from leafsight.datasets.tables import read_table
from leafsight.errors import DataError, NoHeaderError, UsageError
from leafsight.photos.capture import Capture, Position
from leafsight.photos.finding import photos_under, subfolders
from leafsight.support.files import atomic_file
from leafsight.support.progress import say
from leafsight.support.text import counted

TRIP_FILE = "trip.csv"
_TRIP_COLUMNS = {"path", "block", "plant"}
_FIX_COLUMNS = ("accuracy_m", "age_s")
_MOST_EXPANSION = 20  # Photos hardly compress.


@dataclass(frozen=True)
class FixQuality:
    """How good a position from the page is. Its exports from 0.4.0 do not tell."""

    accuracy_m: float | None = None
    age_s: float | None = None  # Between the fix and the photo.


@dataclass(frozen=True)
class Shot:
    """A photo, with what the page noted about it."""

    path: Path
    block: str
    plant: str
    crop: str | None = None
    noted: Capture = field(default_factory=Capture)
    correction: str | None = None
    fix: FixQuality = field(default_factory=FixQuality)


@dataclass(frozen=True)
class Trip:
    shots: list[Shot]
    bare_plants: list[tuple[str, str]]  # Block and plant, of folders without a photo.


def read_trip(root: Path, one_block: bool, out: Path) -> Trip:
    """`one_block` tells that the folders in `root` are plants, not blocks."""
    listed = _listed(root)
    known = {shot.path for shot in listed}
    paths = [path for path in photos_under(root) if path not in known]
    shots = [Shot(path, *_place(path.relative_to(root), root, one_block)) for path in paths]
    if not listed + shots:
        raise DataError(f"There are no photos in {root}.")
    if alone := sum(shot.plant == shot.path.name for shot in shots):
        hint = " If each folder is one plant, add --one-block." * (paths[-1].parent != root)
        say(f"Took {counted(alone, 'photo')} outside any plant's folder as one plant each.{hint}")
    plant_folders = {shot.path.parent for shot in shots if shot.plant != shot.path.name}
    bare = [
        _place(child.relative_to(root) / "photo", root, one_block)
        for block in sorted({plant.parent for plant in plant_folders})
        for child in subfolders(block)
        if child not in plant_folders and child != out.resolve() and not any(photos_under(child))
    ]
    trip = _with_blocks_joined(listed + shots, bare)
    trip.shots.sort(key=lambda shot: in_order(shot.block, shot.plant, shot.path.name))
    return trip


def caseless(block: str) -> str:
    """The same for North and north: the twin of `blockKey` in the page's blocks.js."""
    return " ".join(unicodedata.normalize("NFC", block).lower().upper().split())


def _with_blocks_joined(shots: list[Shot], bare: list[tuple[str, str]]) -> Trip:
    """A block keeps its first spelling. Each spelling numbered its own plants, which stay apart."""
    spellings: dict[str, str] = {}
    places: dict[tuple[str, str], tuple[str, str]] = {}
    taken: set[tuple[str, str]] = set()
    for block, plant in dict.fromkeys([(shot.block, shot.plant) for shot in shots] + bare):
        joined, name = spellings.setdefault(caseless(block), block), plant
        while (joined, name) in taken:
            name = f"{name} ({block})"
        taken.add((joined, name))
        places[block, plant] = joined, name

    def placed(shot: Shot) -> Shot:
        block, plant = places[shot.block, shot.plant]
        return replace(shot, block=block, plant=plant)

    return Trip(list(map(placed, shots)), [places[place] for place in bare])


def in_order(*names: str) -> list[tuple[list[str | int], str]]:
    """A sorting key by which plant 2 comes before plant 10."""
    parts = [re.split(r"([0-9]{1,18})", name.casefold()) for name in names]
    keys: list[list[str | int]] = [[int(p) if i % 2 else p for i, p in enumerate(n)] for n in parts]
    return list(zip(keys, names, strict=True))


def photos_of_export(archive: Path, folder: Path) -> list[Path]:
    """Where `unpack` would put its files."""
    with _opened(archive) as export:
        return [folder / member.filename for member in _members(archive, export)]


def unpack(archive: Path, folder: Path) -> Trip:
    """The photos stay, so that the survey's corrections can be taught."""
    with _opened(archive) as export:
        for member in _members(archive, export):
            try:
                with export.open(member) as packed, atomic_file(folder / member.filename) as file:
                    shutil.copyfileobj(packed, file)
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                raise DataError(f"{archive} is damaged or locked, at {member.filename}.") from error
    # Only what it lists: photos of an earlier export may lie there, and have been removed since.
    if not (shots := _listed(folder)):
        raise DataError(f"The {TRIP_FILE} in {archive} lists no photos.")
    return _with_blocks_joined(shots, [])


def _opened(archive: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(archive)
    except zipfile.BadZipFile as error:
        raise UsageError(f"{archive} is neither a folder nor a whole ZIP file.") from error


def _members(archive: Path, export: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    members = [member for member in export.infolist() if not member.is_dir()]
    if TRIP_FILE not in export.namelist():
        raise DataError(f"{archive} is not the page's export. Unpack it, and give the folder.")
    if sum(m.file_size for m in members) > _MOST_EXPANSION * archive.stat().st_size + 10**7:
        raise DataError(f"{archive} unpacks to over {_MOST_EXPANSION} times its size.")
    _check_inside(archive, (member.filename for member in members))
    return members


def _check_inside(file: Path, names: Iterable[str]) -> None:
    for name in names:
        if re.search(r"^[/\\]|:|(^|[/\\])\.\.([/\\]|$)", name):
            raise DataError(f"{file} names a file outside its own folder: {name}.")


def _place(relative: Path, root: Path, one_block: bool) -> tuple[str, str]:
    """The last folder is the plant, and those above it name the block."""
    *folders, name = relative.parts or (root.name,)
    folders = [root.name] * (one_block or not folders) + folders
    return ("/".join(folders[:-1]), folders[-1]) if len(folders) > 1 else (folders[0], name)


def _listed(root: Path) -> list[Shot]:
    """Those of the page's export, if the folder holds one. Any other trip.csv is the user's own."""
    file = root / TRIP_FILE
    try:
        table = read_table(file, lambda cells: set(map(plain_heading, cells)) >= _TRIP_COLUMNS)
    except (FileNotFoundError, NoHeaderError):
        return []
    columns = columns_of(table)
    _check_inside(file, columns["path"])
    shots = []
    for row, (line, _) in enumerate(table.rows):
        cell = {name: cells[row] for name, cells in columns.items()}
        try:
            noted = _noted(*(cell.get(name, "") for name in ("time", "latitude", "longitude")))
            fix = FixQuality(*(_amount(cell.get(plain_heading(name), "")) for name in _FIX_COLUMNS))
        except ValueError as error:
            raise DataError(f"{file}, line {line}: the time or position is not valid.") from error
        block, plant = cell["block"] or root.name, cell["plant"] or cell["path"]
        crop, correction = cell.get("crop") or None, cell.get("correction") or None
        shots.append(Shot(root / cell["path"], block, plant, crop, noted, correction, fix))
    return shots


def _amount(cell: str) -> float | None:
    amount = float(cell.replace(",", ".")) if cell else None
    if amount is not None and not 0 <= amount < math.inf:
        raise ValueError(cell)
    return amount


def _noted(time: str, *place: str) -> Capture:
    position = Position(*(float(part.replace(",", ".")) for part in place)) if any(place) else None
    if position and not position.is_real():
        raise ValueError(place)
    return Capture(datetime.fromisoformat(time) if time else None, position)
