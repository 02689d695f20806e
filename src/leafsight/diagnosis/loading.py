"""Finding a model by name or path, and starting ONNX Runtime on it."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leafsight.errors import ModelError, UsageError

if TYPE_CHECKING:
    from leafsight.diagnosis.model import Model

DEFAULT_MODEL = "crops"
BUNDLED_FOLDER = Path(__file__).parent / "bundled"
_LARGEST_FILE = 2**31  # ONNX's own limit.


def load(model: str | os.PathLike[str] = DEFAULT_MODEL) -> "Model":
    """`model` is a bundled model's name, a model file, or the folder of a run."""
    content = model_bytes(model)
    session = start_session(content)
    from leafsight.diagnosis.model import Model  # Pillow and the rest load while it starts.

    return Model(content, os.fspath(model), session)


def bundled_names() -> list[str]:
    return sorted(file.stem for file in BUNDLED_FOLDER.glob("*.onnx"))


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


def start_session(content: bytes) -> Future[Any]:
    """Prepares the graph on another thread, which leaves Python free meanwhile."""
    # ONNX Runtime reports usage to its makers unless told not to, before and after its import.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # Only where it knows every shape does it keep sums and products in its blocked layout.
    options.add_free_dimension_override_by_name("batch", 1)
    aside = ThreadPoolExecutor(1)
    session = aside.submit(onnxruntime.InferenceSession, content, options, ["CPUExecutionProvider"])
    aside.shutdown(wait=False)
    return session
