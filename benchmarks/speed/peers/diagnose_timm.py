"""A plain timm and Pillow script. Untrained weights do for timing."""

import sys
from pathlib import Path

import timm
import torch
from PIL import Image

model = timm.create_model("mobilenetv3_small_100", num_classes=38).eval()
transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
with torch.inference_mode():
    for path in sorted(Path(sys.argv[1]).iterdir()):
        print(path, model(transform(Image.open(path).convert("RGB"))[None]).argmax().item())
