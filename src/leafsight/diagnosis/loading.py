"""Finding a model by name or path, and starting ONNX Runtime on it."""

import os
import re
import weakref
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leafsight.errors import ModelError, UsageError
from leafsight.support.files import AnyPath
from leafsight.support.iteration import core_count

if TYPE_CHECKING:
    from leafsight.diagnosis.model import Model

DEFAULT_MODEL = "crops"
BUNDLED_FOLDER = Path(__file__).parent / "bundled"
MOST_THREADS = 4  # For one photo. Its layers are too small to share among many.
_HUB = "hf://"
_LARGEST_FILE = 2**31  # ONNX's own limit.
_sessions: weakref.WeakSet[Any] = weakref.WeakSet()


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


def start_session(content: bytes, threads: int | None = 1) -> Future[Any]:
    """Prepares the graph on another thread, which leaves Python free meanwhile."""
    # ONNX Runtime reports usage to its makers unless told not to, before and after its import.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or min(core_count(), MOST_THREADS)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    # Only where it knows every shape does it keep sums and products in its blocked layout.
    options.add_free_dimension_override_by_name("batch", 1)

    def new_session() -> Any:
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        _sessions.add(session)
        return session

    aside = ThreadPoolExecutor(1)
    starting = aside.submit(new_session)
    aside.shutdown(wait=False)
    return starting


def _never_close_sessions() -> None:
    """A forked process lacks their threads, and closing one would wait for those for ever."""
    import ctypes

    for session in _sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_never_close_sessions)
