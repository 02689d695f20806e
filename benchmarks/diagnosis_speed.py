"""Whole processes side by side, from start to exit, and the networks alone.

    python benchmarks/diagnosis_speed.py LARGE_JPEGS SMALL_PHOTOS --peers PYTHON [--rounds 3]

PYTHON is that of another environment, which has timm, ultralytics and onnxruntime.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from PIL import Image

from leafsight.diagnosis.loading import model_bytes
from leafsight.folders import photos_under
from leafsight.networks.catalogue import build_network
from leafsight.networks.lite_inference import inference_form
from leafsight.training.export import quietly

PEERS = Path(__file__).parent / "peers"
WORK = {"one phone photo": 1, "200 phone photos": 200, "5,000 small JPEGs": 5000}


def spread(values, digits=2):
    low, middle, high = (f"{f(values):.{digits}f}" for f in (min, statistics.median, max))
    return f"{middle} ({low} to {high})"


def linked(photos, count, folder):
    folder.mkdir()
    for number, photo in enumerate(itertools.islice(itertools.cycle(photos), count)):
        (folder / f"{number}.jpg").symlink_to(photo.resolve())
    return folder


def as_jpegs(photos, folder):
    for number, photo in enumerate(photos):
        with Image.open(photo) as image:
            image.convert("RGB").save(folder / f"small{number}.jpg", quality=90)
    return sorted(folder.glob("small*.jpg"))


def exported(network, file):
    with quietly():
        sample = (torch.zeros(1, 224, 224, 3, dtype=torch.uint8),)
        program = torch.onnx.export(network.eval(), sample, input_names=["pixels"], verbose=False)
    program.save(file, external_data=False)
    return file.read_bytes()


def seconds(command):
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(command, check=True, env=os.environ | {"YOLO_OFFLINE": "true"}, **quiet)
    return time.perf_counter() - started


def networks_alone(folder):
    lite = build_network("model-lite", 20)
    files = {
        "Model_Lite as written": exported(lite, folder / "lite.onnx"),
        "Model_Lite as exported": exported(inference_form(lite), folder / "fast.onnx"),
        "ShuffleNetV2 ×0.5": exported(build_network("shufflenet-v2-0.5", 20), folder / "s.onnx"),
        "MobileNetV3-Small": exported(
            build_network("mobilenet-v3-small", 38), folder / "peer.onnx"
        ),
        **{f"{name}, all outputs": model_bytes(name) for name in ("lite20", "crops")},
    }
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    sessions = {name: onnxruntime.InferenceSession(file, options) for name, file in files.items()}
    times = {name: [] for name in files}
    for _, (name, session) in itertools.product(range(15), sessions.items()):
        shape = (1, *session.get_inputs()[0].shape[1:])
        given = {"pixels": np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)}
        session.run(None, given)
        started = time.perf_counter()
        for _ in range(10):
            session.run(None, given)
        times[name].append(100 * (time.perf_counter() - started))
    print("The network alone, one thread, ms")
    for name, values in times.items():
        print(f"  {name:24} {spread(values)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("large", type=Path)
    parser.add_argument("small", type=Path)
    parser.add_argument("--peers", required=True)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, own = (
            Path(name),
            [sys.executable, "-m", "leafsight", "diagnose", "--format", "json"],
        )
        networks_alone(folder)
        large = list(photos_under(arguments.large))
        small = as_jpegs(itertools.islice(photos_under(arguments.small), 250), folder)
        for work, count in WORK.items():
            photos = linked(small if "small" in work else large, count, folder / str(count))
            commands = {
                "leafsight, crops": [*own, photos],
                "leafsight, lite20": [*own, photos, "--model", "lite20"],
                **{
                    script.stem: [arguments.peers, script, photos, folder / "peer.onnx"]
                    for script in sorted(PEERS.glob("d*.py"))
                },
            }
            # In turns, so that a busy spell on the machine falls on all alike.
            repeats = range(max(arguments.rounds, 3 * (count == 1)))
            rounds = [list(map(seconds, commands.values())) for _ in repeats]
            print(f"{work}, seconds")
            for title, values in zip(commands, zip(*rounds, strict=True), strict=True):
                print(f"  {title:24} {spread(values)}", flush=True)


if __name__ == "__main__":
    main()
