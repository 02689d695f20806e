"""Starting ONNX Runtime on a model file's bytes."""

import os
import weakref
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from leafsight.support.iteration import core_count

MOST_THREADS = 4  # For one photo. Its layers are too small to share among many.
_sessions: weakref.WeakSet[Any] = weakref.WeakSet()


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
