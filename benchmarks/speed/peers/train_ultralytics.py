"""Ultralytics' smallest classifier, on all cores. The first of two epochs is not timed."""

import os
import sys
import tempfile
import time

import torch
from ultralytics import YOLO

model, starts, ends = YOLO("yolo11n-cls.yaml"), [], []
model.add_callback("on_train_start", lambda _: torch.set_num_threads(os.cpu_count()))
model.add_callback("on_train_epoch_start", lambda _: starts.append(time.perf_counter()))
model.add_callback("on_train_epoch_end", lambda _: ends.append(time.perf_counter()))
with tempfile.TemporaryDirectory() as folder:
    model.train(data=sys.argv[1], epochs=2, batch=32, imgsz=224, project=folder, plots=False)
print(len(model.trainer.train_loader.dataset) / (ends[1] - starts[1]))
