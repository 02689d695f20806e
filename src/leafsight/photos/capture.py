"""When and where a photo was taken, from its EXIF tags."""

import contextlib
import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from PIL.ExifTags import GPS, IFD, Base
from PIL.Image import Exif


class Position(NamedTuple):
    """In degrees. South and west are negative."""

    latitude: float
    longitude: float

    def is_real(self) -> bool:
        """A camera without a fix writes zeros."""
        return abs(self.latitude) <= 90 and abs(self.longitude) <= 180 and any(self)


@dataclass(frozen=True)
class Capture:
    time: datetime | None = None  # By the camera's clock, with its offset where it gives one.
    position: Position | None = None


def capture_of(exif: Exif) -> Capture:
    """Broken metadata does not spoil a photo, so what cannot be read is left out."""
    time = position = None
    with contextlib.suppress(Exception):
        time = _time({**exif, **exif.get_ifd(IFD.Exif)})
    with contextlib.suppress(Exception):
        position = _position(exif.get_ifd(IFD.GPSInfo))
    return Capture(time, position)


def _time(tags: dict[int, Any]) -> datetime:
    stamp = tags.get(Base.DateTimeOriginal) or tags[Base.DateTime]
    time = datetime.strptime(stamp[:19].replace("-", ":"), "%Y:%m:%d %H:%M:%S")
    with contextlib.suppress(KeyError, ValueError):
        zone = datetime.strptime(tags[Base.OffsetTimeOriginal][:6], "%z").tzinfo
        return time.replace(tzinfo=zone)
    return time


def _position(tags: dict[int, Any]) -> Position | None:
    def degrees(tag: int, side: int, negative: str) -> float:
        parts = tags[tag] if isinstance(tags[tag], tuple) else (tags[tag],)
        value = math.fsum(float(part) / 60**place for place, part in enumerate(parts))
        return round(-abs(value) if tags[side].upper().startswith(negative) else value, 7)

    position = Position(
        degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef, "S"),
        degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef, "W"),
    )
    return position if position.is_real() and tags.get(GPS.GPSStatus) != "V" else None
