"""Photos decoded once, for every run, list and fold that uses the same folder."""

import os
import shutil
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from leafsight.errors import TrainingError
from leafsight.photos.decoding import Framing, Pixels, pixels_or_fault
from leafsight.support.iteration import map_in_order
from leafsight.support.progress import track


class PhotoCache:
    """A file of raw pixels for each photo, named after the photo's bytes and so never stale."""

    def __init__(self, folder: Path, fingerprints: Mapping[Path, bytes], framing: Framing) -> None:
        self.framing, self._side = framing, framing.stretch
        self._folder = folder / str(self._side)
        self._fingerprints = fingerprints
        # A file that cannot be opened has no fingerprint, and its own cause to report.
        distinct = {digest or path: path for path, digest in fingerprints.items()}
        missing = [path for path in distinct.values() if not self._holds(path)]
        self._check_room(len(missing))
        stored = track(map_in_order(self._store, missing), len(missing), "Decoding photos")
        faults = {fingerprints[p] or p: fault for p, fault in zip(missing, stored, strict=True)}
        self.unreadable: dict[Path, str] = {
            path: fault
            for path, digest in fingerprints.items()
            if (fault := faults.get(digest or path))
        }

    def whole(self, path: Path) -> Pixels:
        return np.fromfile(self._file(path), np.uint8).reshape(self._side, self._side, 3)

    def read(self, paths: Sequence[Path]) -> Pixels:
        return np.stack([self.framing.middle(self.whole(path)) for path in paths])

    def _file(self, path: Path) -> Path:
        name = self._fingerprints[path].hex()
        return self._folder / name[:2] / f"{name}.rgb"

    def _holds(self, path: Path) -> bool:
        file = self._file(path)
        return file.is_file() and file.stat().st_size == 3 * self._side**2

    def _check_room(self, photos: int) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        needed = photos * 3 * self._side**2
        if shutil.disk_usage(self._folder).free < needed:
            raise TrainingError(
                f"The decoded photos need {needed / 1e9:.2f} GB in {self._folder.parent}, "
                "and the disk has less. Free some space, or choose another --out or --cache."
            )

    def _store(self, path: Path) -> str | None:
        """The fault, if the photo cannot be decoded."""
        pixels = pixels_or_fault(path, Framing(self._side, self._side))
        if isinstance(pixels, str):
            return pixels
        file = self._file(path)
        file.parent.mkdir(exist_ok=True)
        # Not `write_atomically`: a flush for each photo is slow, and a short file is made again.
        partial = file.with_name(f".{os.getpid()}-{threading.get_native_id()}.partial")
        partial.write_bytes(pixels.tobytes())
        partial.replace(file)
        return None
