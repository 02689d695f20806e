"""A model file as a LiteRT (.tflite) file, for Android."""

import contextlib
import io
import tempfile
from collections.abc import Callable
from pathlib import Path

import litert_torch
import torch
from ai_edge_litert.interpreter import Interpreter

from leafsight.diagnosis.results import OUTPUT_NAMES, Reading
from leafsight.export.onnx_file import quietly
from leafsight.export.onnx_module import OnnxModule
from leafsight.photos.decoding import Pixels


def litert_file_bytes(content: bytes, size: int) -> bytes:
    """The same input and named outputs, for one photo at a time."""
    sample = {"pixels": torch.zeros(1, size, size, 3, dtype=torch.uint8)}
    silenced = contextlib.redirect_stdout(io.StringIO())  # The converter narrates every pass.
    with tempfile.TemporaryDirectory() as folder, quietly(), silenced:
        file = Path(folder) / "model.tflite"
        litert_torch.convert(OnnxModule(content).eval(), sample_kwargs=sample).export(str(file))
        return file.read_bytes()


def litert_runtime(content: bytes) -> Callable[[Pixels], Reading]:
    run = Interpreter(model_content=content, num_threads=1).get_signature_runner()

    def read(pixels: Pixels) -> Reading:
        outputs = run(pixels=pixels[None])
        return Reading(**{name: outputs[name][0] for name in OUTPUT_NAMES if name in outputs})

    return read
