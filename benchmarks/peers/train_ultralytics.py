"""Ultralytics' smallest classifier with its defaults until the time is up, on a run's split.

    python benchmarks/peers/train_ultralytics.py RUN/split.csv MINUTES WEIGHTS

WEIGHTS is yolo11n-cls.pt, or yolo11n-cls.yaml for none.
"""

import csv
import sys
import tempfile
from pathlib import Path

from PIL import Image
from ultralytics import YOLO

with tempfile.TemporaryDirectory() as folder, open(sys.argv[1], encoding="utf-8") as file:
    for number, row in enumerate(csv.DictReader(file)):
        copy = Path(folder, "data", row["split"], row["label"], f"{number}.png")
        copy.parent.mkdir(parents=True, exist_ok=True)
        Image.open(row["path"]).save(copy, compress_level=1)
    model, places = YOLO(sys.argv[3]), {"data": f"{folder}/data", "project": folder}
    pretrained = sys.argv[3].endswith(".pt")
    model.train(
        **places, time=float(sys.argv[2]) / 60, imgsz=224, pretrained=pretrained, plots=False
    )
    print(f"test {model.val(**places, split='test', plots=False).top1:.2%}")
