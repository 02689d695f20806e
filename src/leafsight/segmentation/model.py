"""A loaded severity model: photos in, percentages out."""

import functools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from leafsight.diagnosis.loading import model_bytes
from leafsight.diagnosis.model_file import Origin, open_model_file
from leafsight.diagnosis.session import start_session
from leafsight.errors import PhotoError
from leafsight.photos.decoding import PhotoSource, Pixels, decode
from leafsight.segmentation.measuring import Look, Rules, Severity, measure
from leafsight.segmentation.pictures import with_mask_files
from leafsight.support.iteration import map_in_order

BUNDLED_FILE = Path(__file__).parent / "severity.onnx"
DECODED_SIDE = 1000  # A leaf that takes a third of the photo's side still has its detail.


@dataclass(frozen=True)
class SeverityScore:
    """Errors are in points of severity, over the answered photos whose masks outline the leaf."""

    photos: int
    answered: int
    mean_error: float | None
    concordance: float | None  # Lin's.
    lesion_overlap: float | None  # Intersection over union, of all answered photos' pixels.


@dataclass(frozen=True)
class SeverityInfo:
    KIND: ClassVar = "severity"
    rules: Rules
    origin: Origin
    scores: dict[str, dict[str, SeverityScore]] = field(default_factory=dict)  # By split, source.
    credits: list[str] = field(default_factory=list)
    seen: dict[str, str] = field(default_factory=dict)
    seen_codes: dict[str, str] = field(default_factory=dict)


class SeverityModel:
    """Safe to share between threads. `threads` work on one photo."""

    def __init__(self, content: bytes, name: str = "The model", threads: int | None = 1) -> None:
        self.name, self.content = name, content
        starting = start_session(content, threads)
        self._session, self.info = open_model_file(content, name, starting, SeverityInfo)

    @classmethod
    def load(
        cls, model: str | os.PathLike[str] | None = None, threads: int | None = 1
    ) -> "SeverityModel":
        """From a model file or a run's folder. Without one, the bundled model."""
        file = BUNDLED_FILE if model is None else model
        return cls(model_bytes(file), os.fspath(file), threads)

    def measure(self, photo: PhotoSource, masks: Path | None = None) -> Severity:
        """`masks` is a folder for the mask and its overlay."""
        path = os.fspath(photo) if isinstance(photo, str | os.PathLike) else None
        try:
            decoded = decode(photo, DECODED_SIDE)
            result = replace(measure(decoded, self.look, self.info.rules), path=path)
            return with_mask_files(result, decoded, masks) if masks else result
        except PhotoError as error:
            return Severity("unreadable", reason=str(error), path=path)

    def measure_many(
        self, photos: Iterable[PhotoSource], masks: Path | None = None
    ) -> Iterator[Severity]:
        return map_in_order(lambda photo: self.measure(photo, masks), photos)

    def look(self, pixels: Pixels) -> Look:
        return Look(*(row for [row] in self._session.run(Look._fields, {"pixels": pixels[None]})))


@functools.cache
def bundled_model() -> SeverityModel:
    """For one photo at a time."""
    return SeverityModel.load(threads=None)
