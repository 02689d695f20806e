"""Fetching a public data set, and unpacking it into class folders."""

import re
import shutil
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from leafsight.datasets.sources import LEAF_MAP_FILE, SOURCES, TERMS_FILE, Source
from leafsight.errors import DataError, UsageError
from leafsight.photos.finding import PHOTO_SUFFIXES
from leafsight.support.fetching import fetch
from leafsight.support.files import atomic_folder
from leafsight.support.progress import track

_MOST_BYTES = 10 * 10**9  # Of the archive, and again of its photos.
_LONGEST_STEM_BYTES = 100
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_DEVICE = re.compile(r"(?=(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(\.|$))", re.IGNORECASE)


@dataclass(frozen=True)
class PublicSet:
    source: Source
    repository: str
    inside: tuple[str, ...] = ()  # The repository's folder that holds the data.
    splits: tuple[str, ...] = ()  # The split folders there, if the class folders lie in such.

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repository}/archive/HEAD.zip"


_PUBLIC_SETS = (
    PublicSet(SOURCES["appleleaf9"], "JasonYangCode/AppleLeaf9"),
    PublicSet(SOURCES["plantvillage"], "spMohanty/PlantVillage-Dataset", inside=("raw", "color")),
    PublicSet(SOURCES["plantdoc"], "pratikkayal/PlantDoc-Dataset", splits=("train", "test")),
)


def public_set(name: str) -> PublicSet:
    sets = {data.source.name: data for data in _PUBLIC_SETS}
    if name.lower() not in sets:
        raise UsageError(f"There is no data set {name!r}. Choose from: {', '.join(sets)}.")
    return sets[name.lower()]


def download(data: PublicSet, folder: Path, url: str) -> int:
    """The number of photos. `folder` appears whole, or not at all."""
    with atomic_folder(folder) as partial:
        zipped = partial / ".archive.zip"
        with zipped.open("w+b") as file:
            fetch(url, file, _MOST_BYTES)
        try:
            with zipfile.ZipFile(zipped) as archive:
                photos = list(_photos(archive, data))
                if not photos:
                    raise DataError(
                        f"The archive from {url} holds no class folders where this set has them."
                    )
                _unpack(archive, photos + _leaf_map(archive), partial)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise DataError(f"{url} gave a damaged archive, or none: {error}.") from error
        zipped.unlink()
        (partial / TERMS_FILE).write_text(f"{data.source.credit}\n", encoding="utf-8")
    return len(photos)


def portable_name(name: str) -> str:
    """A name that Windows, macOS and Linux all take, and that is not hidden."""
    name = _FORBIDDEN.sub("_", unicodedata.normalize("NFC", name))
    name = name.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore").strip(". ") or "_"
    return f"_{name}" if _DEVICE.match(name) else name


def _photos(archive: zipfile.ZipFile, data: PublicSet) -> Iterator[tuple[zipfile.ZipInfo, Path]]:
    """No name from the archive is used as a path: each part is made safe on its own."""
    taken: set[str] = set()
    for member in archive.infolist():
        name = PurePosixPath(member.filename)
        if name.is_absolute() or ".." in name.parts:
            raise DataError(f"The archive holds a path that leads out of it: {member.filename}")
        start = 1 + len(data.inside)  # GitHub puts everything in one top folder.
        folders = name.parts[start:-1]
        if (
            name.parts[1:start] != data.inside
            or len(folders) < 1 + bool(data.splits)
            or (data.splits and folders[0] not in data.splits)
            or any(part.startswith((".", "__MACOSX")) for part in name.parts)
            or name.suffix.lower() not in PHOTO_SUFFIXES
            or member.is_dir()
            or stat.S_ISLNK(member.external_attr >> 16)
        ):
            continue
        parent, stem = Path(*map(portable_name, folders)), portable_name(name.stem)
        path = parent / f"{stem}{name.suffix}"
        if str(path).casefold() in taken:
            path = parent / f"{stem}~{len(taken)}{name.suffix}"
        taken.add(str(path).casefold())
        yield member, path


def _leaf_map(archive: zipfile.ZipFile) -> list[tuple[zipfile.ZipInfo, Path]]:
    found = [m for m in archive.infolist() if PurePosixPath(m.filename).name == LEAF_MAP_FILE]
    return [(member, Path(LEAF_MAP_FILE)) for member in found[:1]]


def _unpack(
    archive: zipfile.ZipFile, members: list[tuple[zipfile.ZipInfo, Path]], folder: Path
) -> None:
    needed = sum(member.file_size for member, _ in members)
    if needed > _MOST_BYTES:
        raise DataError(f"The archive unpacks to more than the limit of {_MOST_BYTES / 1e9:g} GB.")
    if needed > shutil.disk_usage(folder).free:
        raise DataError(f"The photos need {needed / 1e9:.2f} GB, and the disk has less.")
    for member, path in track(members, len(members), "Unpacking"):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as packed, (folder / path).open("xb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
