"""Photos decoded once, into a memory-mapped file."""

import functools
import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from leafsight.errors import TrainingError
from leafsight.photos.decoding import Framing, Pixels, pixels_or_fault
from leafsight.support.files import atomic_file, write_atomically
from leafsight.support.iteration import map_in_order
from leafsight.support.progress import track


class PhotoCache:
    """Named after the photos' bytes, so that a changed photo is never read stale."""

    def __init__(self, folder: Path, fingerprints: Mapping[Path, bytes], framing: Framing) -> None:
        # A file that cannot be opened has no fingerprint, and a cause of its own to report.
        keys = {path: digest or bytes(path) for path, digest in fingerprints.items()}
        distinct = {key: path for path, key in keys.items()}
        row_of = {key: row for row, key in enumerate(sorted(distinct))}
        self._rows = {path: row_of[key] for path, key in keys.items()}
        self._shape = (len(distinct), framing.size, framing.size, 3)
        name = hashlib.sha256(b"".join(row_of) + repr(framing).encode()).hexdigest()[:32]
        self._file = folder / f"{name}.rgb"
        faults_file = folder / f"{name}.json"
        with FileLock(folder / f"{name}.lock"):  # The rows of a table share one cache.
            if not faults_file.exists():
                faults = self._decode([distinct[key] for key in row_of], framing)
                write_atomically(faults_file, json.dumps(faults))
        faults = json.loads(faults_file.read_bytes())
        self.unreadable: dict[Path, str] = {
            path: faults[str(row)] for path, row in self._rows.items() if str(row) in faults
        }

    def read(self, paths: Sequence[Path]) -> Pixels:
        # Mapped afresh each time, so that pages once read do not pile up in this process.
        photos = np.memmap(self._file, np.uint8, "r", shape=self._shape)
        return np.asarray(photos[[self._rows[path] for path in paths]])

    def _decode(self, paths: list[Path], framing: Framing) -> dict[str, str]:
        decode = functools.partial(pixels_or_fault, framing=framing)
        needed = int(np.prod(self._shape))
        faults = {}
        # Written, not mapped: a full disk under a mapping kills the process without a word.
        with atomic_file(self._file) as file:
            if shutil.disk_usage(self._file.parent).free < needed:
                raise TrainingError(
                    f"The decoded photos need {needed / 1e9:.2f} GB in {self._file.parent}, "
                    "and the disk has less. Free some space, or choose another --out."
                )
            decoded = track(map_in_order(decode, paths), len(paths), "Decoding photos")
            for row, pixels in enumerate(decoded):
                if isinstance(pixels, str):
                    faults[str(row)] = pixels
                    file.write(bytes(needed // len(paths)))
                else:
                    file.write(pixels.tobytes())
        return faults
