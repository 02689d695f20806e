"""The files of onnxruntime-web that the offline app needs, from npm's package."""

import base64
import hashlib
import io
import tarfile
from pathlib import Path

from leafsight.errors import DataError
from leafsight.support.fetching import fetch

RUNTIME_VERSION = "1.31.1"
RUNTIME_URL = f"https://registry.npmjs.org/onnxruntime-web/-/onnxruntime-web-{RUNTIME_VERSION}.tgz"
_RUNTIME_SHA512 = (
    "5GeH+bWQ+HxM10z7erGlsWqryrwMbSvm/1tkIsKTT48g0fI19VXVVC435t4t7VsPdSQeS7NmuZPXrQ73k82URw=="
)
# Some static hosts give .mjs a type that browsers refuse to run.
_RUNTIME_FILES = {
    "package/dist/ort.wasm.bundle.min.mjs": "ort.js",
    "package/dist/ort-wasm-simd-threaded.wasm": "ort.wasm",
}
_RUNTIME_MOST_BYTES = 200 * 10**6


def runtime_files(package: Path | None) -> dict[str, bytes]:
    file = io.BytesIO(package.read_bytes() if package else b"")
    if not package:
        try:
            fetch(RUNTIME_URL, file, _RUNTIME_MOST_BYTES)
        except DataError as error:
            raise DataError(f"{error} If you have that file, give it with --runtime.") from error
    if base64.b64encode(hashlib.sha512(file.getvalue()).digest()).decode() != _RUNTIME_SHA512:
        raise DataError(
            f"By its checksum, {package or RUNTIME_URL} is not onnxruntime-web {RUNTIME_VERSION}."
        )
    with tarfile.open(fileobj=file) as archive:
        return {
            _RUNTIME_FILES[member.name]: packed.read()
            for member in archive
            if member.name in _RUNTIME_FILES and (packed := archive.extractfile(member))
        }
