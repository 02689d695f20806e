"""ONNX Runtime, set up for one photo at a time on each core."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any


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
