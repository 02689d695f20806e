"""Make a finished model one of the package's bundled models.

    python scripts/bundle.py FOLDER NAME [--weights RUN]

FOLDER holds model.onnx. RUN gives the weights that `train --weights NAME` starts from.
"""

import argparse
from pathlib import Path

from leafsight.diagnosis.loading import BUNDLED_FOLDER, model_bytes
from leafsight.support.files import write_atomically
from leafsight.training.run_folder import RunFolder
from leafsight.training.starting_weights import write_bundled_weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("name")
    parser.add_argument("--weights", type=Path)
    arguments = parser.parse_args()
    write_atomically(BUNDLED_FOLDER / f"{arguments.name}.onnx", model_bytes(arguments.folder))
    if arguments.weights:
        write_bundled_weights(arguments.name, RunFolder(arguments.weights).best_network())


if __name__ == "__main__":
    main()
