"""Ultralytics' smallest classifier. Untrained weights do for timing."""

import sys

from ultralytics import YOLO

for result in YOLO("yolo11n-cls.yaml").predict(sys.argv[1], imgsz=224, stream=True, verbose=False):
    print(result.path, result.probs.top1)
