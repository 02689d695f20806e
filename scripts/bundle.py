"""Make a finished run one of the package's bundled models.

python scripts/bundle.py RUN NAME
"""

import argparse
from pathlib import Path

from leafsight.diagnosis.loading import BUNDLED_FOLDER, DEFAULT_MODEL
from leafsight.support.files import write_atomically
from leafsight.training.bundled_weights import write_bundled_weights
from leafsight.training.run_folder import RunFolder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("name")
    arguments = parser.parse_args()
    run = RunFolder(arguments.run)
    write_atomically(BUNDLED_FOLDER / f"{arguments.name}.onnx", run.model_file.read_bytes())
    if arguments.name == DEFAULT_MODEL:
        write_bundled_weights(run.best_network())


if __name__ == "__main__":
    main()
