"""Make a finished run one of the package's bundled models.

python scripts/bundle.py RUN NAME
"""

import argparse
from pathlib import Path

from leafsight.diagnosis.loading import BUNDLED_FOLDER
from leafsight.support.files import write_atomically
from leafsight.training.run_folder import RunFolder
from leafsight.training.starting_weights import write_bundled_weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("name")
    arguments = parser.parse_args()
    run = RunFolder(arguments.run)
    write_atomically(BUNDLED_FOLDER / f"{arguments.name}.onnx", run.model_file.read_bytes())
    write_bundled_weights(arguments.name, run.best_network())


if __name__ == "__main__":
    main()
