"""A result's photo, as a notebook shows it."""

from dataclasses import dataclass

from PIL import Image

from leafsight.diagnosis.heatmaps import Heat, jpeg_bytes, overlay
from leafsight.errors import PhotoError
from leafsight.photos.decoding import Framing, Pixels, read_photo
from leafsight.taxonomy.conditions import Condition

_SIDE = 360


@dataclass(frozen=True)
class View:
    """What a notebook needs to show a result. A photo with a path is read again."""

    condition: Condition
    heat: Heat | None
    framing: Framing
    size: tuple[int, int]
    square: Pixels | None = None

    def picture(self, path: str | None, ringed: bool) -> bytes | None:
        if not (photo := self._photo(path)):
            return None
        if ringed and self.heat is not None:
            photo = overlay(photo, self.heat, self.framing)
        return jpeg_bytes(photo)

    def _photo(self, path: str | None) -> Image.Image | None:
        if self.square is not None:
            width, height = (max(round(_SIDE * edge / max(self.size)), 1) for edge in self.size)
            return Image.fromarray(self.square).resize((width, height))
        try:
            return read_photo(path, _SIDE) if path else None
        except PhotoError:  # It may have moved since.
            return None
