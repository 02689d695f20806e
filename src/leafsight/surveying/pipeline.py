"""A whole survey: from a trip's photos to its report and its files."""

import contextlib
import csv
from collections.abc import Iterable
from pathlib import Path

from leafsight.diagnosis.loading import DEFAULT_MODEL, as_model
from leafsight.diagnosis.model import Model
from leafsight.errors import UsageError
from leafsight.segmentation.model import SeverityModel
from leafsight.support.files import AnyPath, check_replaceable, made_here
from leafsight.support.iteration import map_in_order
from leafsight.support.progress import say, track
from leafsight.support.text import listed
from leafsight.surveying.corrections import in_model_spelling, with_corrections
from leafsight.surveying.files import FILES, PHOTOS_FILE, write_files
from leafsight.surveying.incidence import BLOCKS_FILE, block_key, blocks_of, read_earlier
from leafsight.surveying.observations import observe, plants_of
from leafsight.surveying.report import REPORT_FILE, Survey, Thumbnails, write_report
from leafsight.surveying.trip import photos_of_export, read_trip, unpack
from leafsight.taxonomy.labels import find_crop

_UNPACKED = "photos"


def survey(
    folder: AnyPath,
    out: AnyPath,
    *,
    model: AnyPath | Model = DEFAULT_MODEL,
    crop: str | None = None,
    severity: bool | AnyPath = False,
    against: AnyPath | None = None,
    corrections: AnyPath | None = None,
    one_block: bool = False,
) -> Survey:
    """Incidence for each block of `folder/block/plant/photo`, or of the page's export.

    `severity` may name a severity model of your own. `against` is an earlier survey's `out`.
    """
    folder, out = Path(folder), Path(out)
    if not folder.exists():
        raise UsageError(f"{folder} does not exist.")
    if against and Path(against).resolve() in (out.resolve(), out.resolve() / BLOCKS_FILE):
        raise UsageError("--out would overwrite the survey given with --against. Choose another.")
    check_replaceable(out / REPORT_FILE)
    earlier, loaded = read_earlier(Path(against)) if against else {}, as_model(model)
    crop = crop and find_crop(crop, loaded.labels)
    measurer = SeverityModel.load(None if severity is True else severity) if severity else None

    root = (folder if folder.is_dir() else out / _UNPACKED).resolve()
    if folder.is_dir():
        trip = read_trip(root, one_block, out)
        _check_out(out, (shot.path for shot in trip.shots))
    else:
        _check_out(out, photos_of_export(folder, root), unpacking=True)
        trip = unpack(folder, root)
    shots = with_corrections(trip.shots, Path(corrections), root) if corrections else trip.shots
    shots = in_model_spelling(shots, loaded.info.labels, crop)
    for named in {shot.crop for shot in shots if shot.crop}:
        find_crop(named, loaded.labels)

    with Thumbnails.for_photos(len(shots)) as pictures:
        seen = map_in_order(lambda s: observe(s, loaded, crop, measurer, pictures.side), shots)
        photos = []
        for photo, thumbnail in track(seen, len(shots), "Diagnosing"):
            photos.append(photo)
            pictures.add(photo.shot.path, thumbnail)
            if photo.verdict.status == "unreadable":
                say(f"{photo.shot.path} is unreadable. {photo.verdict.reason}")
        blocks = blocks_of(plants_of(photos, trip.bare_plants), loaded.labels, crop, earlier)
        visited = {block_key(block.name) for block in blocks}
        unvisited = [name for name in earlier if block_key(name) not in visited]
        if unvisited:
            say(f"Only the earlier trip has the blocks {listed(unvisited)}.")
        result = Survey(folder.resolve().name.removesuffix(".zip"), blocks, unvisited)
        # The report marks the folder as ours, so it comes first.
        write_report(out / REPORT_FILE, result, loaded, crop, bool(severity), pictures)
    write_files(out, blocks, bool(severity), compared=bool(against))
    return result


def _check_out(out: Path, photos: Iterable[Path], unpacking: bool = False) -> None:
    """A survey may be made again, as with corrections. Another trip's is not overwritten."""
    paths = set(map(str, photos))
    if not made_here(out / REPORT_FILE):
        if taken := [name for name in FILES if (out / name).exists()]:
            raise UsageError(
                f"{out / taken[0]} exists, and is not a survey's. Choose another --out."
            )
        unpacked = out / _UNPACKED
        files = (f for f in unpacked.resolve().rglob("*") if f.is_file()) if unpacking else ()
        if any(str(file) not in paths for file in files):
            raise UsageError(
                f"{unpacked} holds other files than this trip's. Choose another --out."
            )
        return
    with contextlib.suppress(FileNotFoundError):
        text = (out / PHOTOS_FILE).read_text("utf-8", "replace")
        if paths.isdisjoint(row[0] for row in csv.reader(text.splitlines()) if row):
            raise UsageError(f"{out} holds the survey of another trip. Choose another --out.")
