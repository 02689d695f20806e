"""Whole processes, from start to exit."""

import itertools
import sys
import time
from functools import partial

from networks_alone import exported
from PIL import Image
from rounds import HERE, compare, output_of

from leafsight.diagnosis.loading import bundled_names
from leafsight.networks.catalogue import build_network

PEERS = {
    "timm": "diagnose_timm.py",
    "Ultralytics": "diagnose_ultralytics.py",
    "ONNX Runtime": "diagnose_onnx.py",
    "decoding alone": "decode_only.py",
}


def time_diagnosing(large, small, folder, peers, rounds):
    network = folder / "peer.onnx"
    network.write_bytes(exported(build_network("mobilenet-v3-small", 38)))
    jpegs = [_as_jpeg(photo, folder / f"small{n}.jpg") for n, photo in enumerate(small)]
    own = (sys.executable, "-m", "leafsight", "diagnose", "--format", "json", "--model")
    for title, photos, count in (
        ("One phone photo", large, 1),
        ("200 phone photos", large, 200),
        ("5,000 small JPEGs", jpegs, 5000),
    ):
        work = _linked(photos, count, folder / str(count))
        commands = {f"leafsight, {name}": (*own, name, work) for name in bundled_names()}
        commands |= {n: (peers, HERE / "peers" / file, work, network) for n, file in PEERS.items()}
        measures = {name: partial(_seconds, command) for name, command in commands.items()}
        repeats = 3 * rounds if count == 1 else rounds
        compare(
            f"{title}, seconds",
            measures,
            repeats,
            ["leafsight, crops", "leafsight, crops-small", "decoding alone"],
        )


def _as_jpeg(photo, file):
    with Image.open(photo) as image:
        image.convert("RGB").save(file, quality=90)
    return file


def _linked(photos, count, folder):
    folder.mkdir()
    for number, photo in enumerate(itertools.islice(itertools.cycle(photos), count)):
        (folder / f"{number}.jpg").symlink_to(photo.resolve())
    return folder


def _seconds(command):
    started = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - started
