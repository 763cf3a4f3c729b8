"""Starting onnxruntime, with its telemetry off."""

import os
from typing import Any


def open_session(graph: bytes) -> Any:
    """A session that computes on the calling thread; several threads may call it at once."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
