"""A plain ONNX Runtime and Pillow script. Its second argument is the network."""

import os
import sys
from pathlib import Path

import numpy as np
from PIL import Image

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

session = onnxruntime.InferenceSession(sys.argv[2])
for path in sorted(Path(sys.argv[1]).iterdir()):
    pixels = np.asarray(Image.open(path).convert("RGB").resize((224, 224), Image.BILINEAR))
    print(path, session.run(None, {"pixels": pixels[None]})[0].argmax())
