"""What was seen on each photo and each plant."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from leafsight.diagnosis.heatmaps import jpeg_bytes
from leafsight.diagnosis.model import Model
from leafsight.diagnosis.plants import one_verdict
from leafsight.diagnosis.results import NOTHING_SEEN, Diagnosis
from leafsight.errors import PhotoError
from leafsight.photos.capture import Position
from leafsight.segmentation.measuring import Severity
from leafsight.segmentation.model import SeverityModel
from leafsight.support.iteration import grouped
from leafsight.surveying.corrections import corrected_verdict
from leafsight.surveying.trip import FixQuality, Shot, in_order
from leafsight.taxonomy.labels import includes

_THUMBNAIL_QUALITY = 70


@dataclass(frozen=True)
class SeenPhoto:
    shot: Shot
    verdict: Diagnosis  # The user's, where they corrected it.
    time: datetime | None
    position: Position | None
    severity: Severity | None = None

    @property
    def fix(self) -> FixQuality:
        """Known only where the position is the page's, and not the camera's own."""
        from_page = self.position and self.position == self.shot.noted.position
        return self.shot.fix if from_page else FixQuality()


@dataclass(frozen=True)
class Plant:
    block: str
    name: str
    photos: Sequence[SeenPhoto]

    @cached_property
    def verdict(self) -> Diagnosis:
        return one_verdict([photo.verdict for photo in self.photos])

    @property
    def position(self) -> Position | None:
        """A median, as a phone's first fix may be far off."""
        fixes = [photo.position for photo in self.photos if photo.position]
        return Position(*map(statistics.median_low, zip(*fixes, strict=True))) if fixes else None

    @property
    def time(self) -> datetime | None:
        return earliest(photo.time for photo in self.photos)

    @property
    def severity(self) -> float | None:
        measured = (photo.severity.severity for photo in self.photos if photo.severity)
        values = [value for value in measured if value is not None]
        return statistics.fmean(values) if values else None

    def has(self, label: str) -> bool | None:
        """None where it is undecided. A photo that is unsure may show any condition."""
        if any(includes(found, label) for found in self.verdict.found):
            return True
        if self.verdict.health == "healthy":
            return False
        settled = all(
            v.status == "ok" or v.health == "healthy" or v.doubt in NOTHING_SEEN
            for v in self.verdict.photos
        )
        return False if self.verdict.found and settled else None


def earliest(times: Iterable[datetime | None]) -> datetime | None:
    """By the clock on the spot, as not every camera gives its time zone."""
    return min(filter(None, times), key=lambda time: time.replace(tzinfo=None), default=None)


def observe(
    shot: Shot, model: Model, crop: str | None, severity: SeverityModel | None, thumbnail_side: int
) -> tuple[SeenPhoto, bytes]:
    """With a thumbnail, from the decoding that the diagnosis needs."""
    capture, thumbnail = shot.noted, b""
    try:
        photo = model.decode(shot.path)
        capture = photo.capture
        thumbnail = jpeg_bytes(photo.fitted(thumbnail_side), _THUMBNAIL_QUALITY)
        verdict = model.diagnose(photo, crop=shot.crop or crop)
    except PhotoError as error:
        verdict = Diagnosis("unreadable", reason=str(error))
    if shot.correction:
        verdict = corrected_verdict(shot.correction)
    measured = replace(severity.measure(shot.path), mask=None) if severity else None
    # The camera's own record comes first: the page notes when and where a photo was added.
    time, position = capture.time or shot.noted.time, capture.position or shot.noted.position
    verdict = replace(verdict, path=str(shot.path), view=None)
    return SeenPhoto(shot, verdict, time, position, measured), thumbnail


def plants_of(photos: Iterable[SeenPhoto], bare: Iterable[tuple[str, str]]) -> list[Plant]:
    by_plant = grouped(photos, lambda photo: (photo.shot.block, photo.shot.plant))
    places = sorted({*by_plant, *bare}, key=lambda place: in_order(*place))
    return [Plant(*place, by_plant.get(place, [])) for place in places]
