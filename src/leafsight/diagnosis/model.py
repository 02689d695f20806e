"""A loaded model, and finding one by name or path."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from leafsight.diagnosis.heatmaps import hottest_point, scaled_heat
from leafsight.diagnosis.model_file import open_model_file
from leafsight.diagnosis.results import Diagnosis, Reading
from leafsight.diagnosis.together import one_verdict
from leafsight.diagnosis.verdicts import Judge
from leafsight.errors import ModelError, UsageError
from leafsight.labels import crops_in, is_other
from leafsight.parallel import chunks, map_in_order
from leafsight.photos import PhotoSource, Pixels, pixels_or_fault

DEFAULT_MODEL = "crops"
BUNDLED_FOLDER = Path(__file__).parent / "bundled"
_PHOTOS_A_TASK = 4
_LARGEST_FILE = 2**31  # ONNX's own limit.


class Model:
    """Safe to share between threads."""

    def __init__(self, content: bytes, name: str = "The model") -> None:
        self.name = name
        self._session, self.info = open_model_file(content, name)
        self._outputs = [output.name for output in self._session.get_outputs()]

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
        tasks = map_in_order(
            lambda chunk: [self._diagnose(photo, judge, heat) for photo in chunk],
            chunks(photos, _PHOTOS_A_TASK),
        )
        return (result for results in tasks for result in results)

    def diagnose_together(
        self, photos: Iterable[PhotoSource], *, crop: str | None = None
    ) -> Diagnosis:
        """One verdict for several photos of one plant, with each photo's own in `photos`."""
        return one_verdict(list(self.diagnose_many(photos, crop=crop)))

    def read(self, pixels: Pixels) -> list[Reading]:
        """The graph's raw outputs for a batch that is already framed."""
        columns = self._session.run(self._outputs, {"pixels": pixels})
        rows = zip(*columns, strict=True)
        return [Reading(**dict(zip(self._outputs, row, strict=True))) for row in rows]

    def _judge(self, crop: str | None, heat: bool) -> Judge:
        if heat and not self.has_heatmaps:
            raise UsageError(
                f"The file of a {self.info.origin.network} holds no heat maps. "
                "`leafsight explain` draws them from its run."
            )
        return Judge(self.info.labels, self.info.thresholds, crop)

    def _diagnose(self, photo: PhotoSource, judge: Judge, heat: bool) -> Diagnosis:
        """Alone, a photo's activations stay in the CPU's cache, which a batch's would not."""
        pixels = pixels_or_fault(photo, self.info.framing)
        if isinstance(pixels, str):
            result = Diagnosis("unreadable", reason=pixels)
        else:
            result = self._verdict(self.read(pixels[None])[0], judge, heat)
        if isinstance(photo, str | os.PathLike):
            return replace(result, path=os.fspath(photo))
        return result

    def _verdict(self, reading: Reading, judge: Judge, heat: bool) -> Diagnosis:
        verdict = judge.verdict(reading)
        if not heat or reading.heatmaps is None:
            return verdict
        grid = scaled_heat(reading.heatmaps[self.info.labels.index(str(verdict.label))])
        return replace(verdict, heat=grid, focus=hottest_point(grid, self.info.framing))


def bundled_names() -> list[str]:
    return sorted(file.stem for file in BUNDLED_FOLDER.glob("*.onnx"))


def load(model: str | os.PathLike[str] = DEFAULT_MODEL) -> Model:
    """`model` is a bundled model's name, a model file, or the folder of a run."""
    return Model(model_bytes(model), os.fspath(model))


def model_bytes(model: str | os.PathLike[str]) -> bytes:
    name = os.fspath(model)
    bundled = isinstance(model, str) and name in bundled_names()
    path = BUNDLED_FOLDER / f"{name}.onnx" if bundled else Path(name)
    if not path.exists():
        known = ", ".join(bundled_names())
        raise UsageError(f"The model {name!r} is neither a file nor a bundled model ({known}).")
    if path.is_dir():
        path /= "model.onnx"
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise ModelError(f"{name} is not a model file: it is larger than 2 GB.")
        return path.read_bytes()
    except OSError as error:
        raise ModelError(f"{path} cannot be read: {error.strerror}.") from error
