"""The `teach` command beside a timm fine-tune that is given ten times as long, on new crops.

    python benchmarks/teach_against_timm.py world.csv MODEL SOURCE...

Each source gives one draw of 15 `train` photos a class. The fine-tune also gets three `val` photos
a class, to choose its best epoch. MODEL is as in teaching.py.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from teaching import drawn

import leafsight
from leafsight.datasets.examples import in_split
from leafsight.datasets.lists import write_csv_list
from leafsight.datasets.reading import read_examples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model")
    parser.add_argument("sources", nargs="+")
    arguments = parser.parse_args()
    world = read_examples(arguments.data)
    for seed, source in enumerate(arguments.sources):
        train, val, test = (
            [e for e in in_split(world, split) if e.source == source]
            for split in ("train", "val", "test")
        )
        with tempfile.TemporaryDirectory() as folder:
            own, split, out = (Path(folder, name) for name in ("own.csv", "split.csv", "m.onnx"))
            write_csv_list(own, drawn(train, 15, seed))
            write_csv_list(split, drawn(train, 15, seed) + drawn(val, 3, seed) + test)
            started = time.perf_counter()
            teach = ["-m", "leafsight", "teach", own, "--out", out, "--model", arguments.model]
            subprocess.run([sys.executable, *teach], check=True, capture_output=True)
            seconds = time.perf_counter() - started
            top_1 = leafsight.evaluate(split, out).accuracy
            timm = [sys.executable, Path(__file__).with_name("timm_finetune.py"), split]
            theirs = subprocess.check_output([*timm, str(10 * seconds / 60)], text=True).strip()
        print(f"{source}: teach, test {top_1:.2%}, {seconds:.1f} s; timm, {theirs}", flush=True)


if __name__ == "__main__":
    main()
