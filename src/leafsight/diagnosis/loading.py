"""Finding a model by name or path."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from leafsight.diagnosis.session import start_session
from leafsight.errors import ModelError, UsageError
from leafsight.support.files import AnyPath

if TYPE_CHECKING:
    from leafsight.diagnosis.model import Model

DEFAULT_MODEL = "crops"
BUNDLED_FOLDER = Path(__file__).parent / "bundled"
_HUB = "hf://"
_LARGEST_FILE = 2**31  # ONNX's own limit.


def load(model: str | os.PathLike[str] = DEFAULT_MODEL, *, threads: int | None = None) -> "Model":
    """`model` is a bundled name, a model file, a run's folder, or hf://owner/repo/file.onnx.

    `threads` work on each photo: by default, up to four. Many photos take a core each, and are
    then a little faster with 1.
    """
    content = model_bytes(model)
    session = start_session(content, threads)
    from leafsight.diagnosis.model import Model  # Pillow and the rest load while it starts.

    return Model(content, os.fspath(model), session)


def as_model(model: "AnyPath | Model") -> "Model":
    """For work on many photos."""
    return load(model, threads=1) if isinstance(model, str | os.PathLike) else model


def bundled_names() -> list[str]:
    return sorted(file.stem for file in BUNDLED_FOLDER.glob("*.onnx"))


def model_bytes(model: str | os.PathLike[str]) -> bytes:
    name = os.fspath(model)
    if name.startswith(_HUB):
        return _from_hub(name).read_bytes()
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


def _from_hub(address: str) -> Path:
    """Downloaded once. Without a network, the kept copy serves."""
    parts = re.fullmatch(rf"{_HUB}([^/@]+/[^/@]+)(?:@([^/]+))?/(.+\.onnx)", address)
    if not parts:
        raise UsageError(f"{address} is not of the form {_HUB}owner/repo/file.onnx.")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(parts[1], parts[3], revision=parts[2]))
    except Exception as error:  # Its errors, and those of its HTTP client, share no base class.
        cause = " ".join(str(error).split())[:300]
        raise ModelError(f"{address} cannot be downloaded: {cause}") from error
