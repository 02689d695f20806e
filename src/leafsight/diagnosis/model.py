"""A loaded model: photos in, verdicts out."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from leafsight.diagnosis import closer_look
from leafsight.diagnosis.heatmaps import hottest_point, scaled_heat
from leafsight.diagnosis.loading import start_session
from leafsight.diagnosis.model_file import open_model_file
from leafsight.diagnosis.plants import one_verdict
from leafsight.diagnosis.results import OUTPUT_NAMES, Diagnosis, Reading
from leafsight.diagnosis.verdicts import Judge
from leafsight.errors import PhotoError, UsageError
from leafsight.photos.decoding import (
    PhotoSource,
    Pixels,
    read_pixels,
    read_pixels_and_detail,
)
from leafsight.support.iteration import map_in_order
from leafsight.taxonomy.labels import crops_in, is_other


class Model:
    """Safe to share between threads."""

    def __init__(
        self, content: bytes, name: str = "The model", session: Future[Any] | None = None
    ) -> None:
        self.name = name
        self._session, self.info = open_model_file(content, name, session or start_session(content))
        self._outputs = [o.name for o in self._session.get_outputs() if o.name in OUTPUT_NAMES]

    @property
    def labels(self) -> list[str]:
        """The conditions that it can name."""
        return [label for label in self.info.labels if not is_other(label)]

    @property
    def crops(self) -> list[str]:
        return crops_in(self.info.labels)

    @property
    def has_heatmaps(self) -> bool:
        return "heatmaps" in self._outputs

    def diagnose(
        self, photo: PhotoSource, *, crop: str | None = None, heat: bool = False
    ) -> Diagnosis:
        """`photo` is a path, a file's bytes, a PIL image or a uint8 RGB array."""
        return self._diagnose(photo, self._judge(crop, heat), heat)

    def diagnose_many(
        self, photos: Iterable[PhotoSource], *, crop: str | None = None, heat: bool = False
    ) -> Iterator[Diagnosis]:
        """A result for each photo, in order, computed on all cores as it is asked for."""
        if isinstance(photos, str | bytes | os.PathLike):
            raise UsageError("Give a list of photos. For one photo, call diagnose.")
        judge = self._judge(crop, heat)
        return map_in_order(lambda photo: self._diagnose(photo, judge, heat), photos)

    def diagnose_together(
        self, photos: Iterable[PhotoSource], *, crop: str | None = None
    ) -> Diagnosis:
        """One verdict for several photos of one plant, with each photo's own in `photos`."""
        return one_verdict(list(self.diagnose_many(photos, crop=crop)))

    def read(self, pixels: Pixels) -> Reading:
        """The graph's raw outputs for a photo that is already framed."""
        # Alone, a photo's activations stay in the CPU's cache, which a batch's would not.
        batches = self._session.run(self._outputs, {"pixels": pixels[None]})
        return Reading(**{name: row for name, [row] in zip(self._outputs, batches, strict=True)})

    def _judge(self, crop: str | None, heat: bool) -> Judge:
        if heat and not self.has_heatmaps:
            raise UsageError(
                f"The file of a {self.info.origin.network} holds no heat maps. "
                "`leafsight explain` draws them from its run."
            )
        return Judge(self.info.labels, self.info.thresholds, crop)

    def _diagnose(self, photo: PhotoSource, judge: Judge, heat: bool) -> Diagnosis:
        try:
            result = self._verdict(*self._pixels(photo), judge, heat)
        except PhotoError as error:
            result = Diagnosis("unreadable", reason=str(error))
        if isinstance(photo, str | os.PathLike):
            return replace(result, path=os.fspath(photo))
        return result

    def _pixels(self, photo: PhotoSource) -> tuple[Pixels, Pixels | None]:
        framing = self.info.framing
        if not self.info.thresholds.closer_look:
            return read_pixels(photo, framing), None
        least_side = round(closer_look.LEAST_DETAIL * framing.stretch)
        return read_pixels_and_detail(photo, framing, closer_look.ZOOM, least_side)

    def _verdict(
        self, pixels: Pixels, detail: Pixels | None, judge: Judge, heat: bool
    ) -> Diagnosis:
        reading, corner = self.read(pixels), None
        verdict = judge.verdict(reading)
        if detail is not None and reading.heatmaps is not None and closer_look.is_due(verdict):
            verdict, reading, corner = self._look_closer(verdict, reading, detail, judge)
        if not heat or reading.heatmaps is None or verdict.doubt == "no_leaf":
            return verdict
        grid = scaled_heat(reading.heatmaps[self.info.labels.index(str(verdict.label))])
        grid = grid if corner is None else closer_look.on_whole_photo(grid, corner)
        return replace(verdict, heat=grid, focus=hottest_point(grid, self.info.framing))

    def _look_closer(
        self, first: Diagnosis, reading: Reading, detail: Pixels, judge: Judge
    ) -> tuple[Diagnosis, Reading, tuple[int, int] | None]:
        """The verdict, the reading behind it, and that reading's window."""
        assert reading.heatmaps is not None
        # A part tells less of the crop than the whole does.
        part_judge = self._judge(first.crop, heat=False) if first.crop else judge
        for window in closer_look.windows_for(first, reading, judge):
            closer = self.read(closer_look.cut_out(detail, window, reading.heatmaps.shape[1]))
            if closer_look.decides(first, second := part_judge.verdict(closer)):
                return second, closer, window
            if closer_look.objects(first, closer):
                return closer_look.not_surely_healthy(first), reading, None
            if first.health != "healthy":
                break
        return first, reading, None
