"""A real run, with augmentation: python train_leafsight.py DATA NETWORK RECIPE."""

import sys
import tempfile
from pathlib import Path

from leafsight.training.pipeline import train
from leafsight.training.settings import Options

if __name__ == "__main__":  # The loader's workers may import this file.
    data, network, recipe = sys.argv[1:]
    epochs = 5 if recipe == "scratch" else 2  # Its last fifth is at full size.
    with tempfile.TemporaryDirectory() as folder:
        run = train(Path(data), Path(folder), Options(network, recipe, epochs), export=False)
        print(run.read_metrics()[-1].photos_per_second)
