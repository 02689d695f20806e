"""A real run, with augmentation: python train_leafsight.py DATA NETWORK RECIPE."""

import statistics
import sys
import tempfile
from pathlib import Path

from leafsight.training.pipeline import train
from leafsight.training.settings import Options

data, network, recipe = sys.argv[1:]
epochs = 10 if recipe == "scratch" else 3  # Its photos reach their full size in the last fifth.
with tempfile.TemporaryDirectory() as folder:
    run = train(Path(data), Path(folder), Options(network, recipe, epochs), export=False)
    print(statistics.mean(epoch.photos_per_second for epoch in run.read_metrics()[-2:]))
