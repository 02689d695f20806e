"""Every feature through every interface, and beside its peers. Linux only.

    python benchmarks/speed LISTS [--only PART...] [--peers PYTHON] [--rounds 5]

LISTS is the folder with crops.csv, masks.csv and large/. PYTHON is that of another environment,
which has timm, ultralytics and onnxruntime. The parts beside peers need it.
"""

import argparse
import tempfile
from pathlib import Path

from browser import time_browser
from calls import time_calls
from commands import time_commands
from diagnosing import time_many_photos, time_one_photo
from networks_alone import time_networks
from photos import Photos
from server_load import time_server_load
from training import time_training

BESIDE_PEERS = ("one-photo", "many-photos", "training")
PARTS = (*BESIDE_PEERS, "commands", "calls", "server-load", "browser", "networks")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--peers")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    peers, rounds = arguments.peers, arguments.rounds
    if not peers and set(BESIDE_PEERS) & set(arguments.only):
        parser.error(f"Give --peers, or leave out {', '.join(BESIDE_PEERS)}.")
    with tempfile.TemporaryDirectory() as name:
        photos = Photos(arguments.lists.resolve(), Path(name))
        parts = {
            "one-photo": lambda: time_one_photo(photos, peers, 3 * rounds),
            "many-photos": lambda: time_many_photos(photos, peers, rounds),
            "commands": lambda: time_commands(photos),
            "calls": lambda: time_calls(photos, 3 * rounds),
            "server-load": lambda: time_server_load(photos),
            "browser": lambda: time_browser(photos, rounds),
            "networks": time_networks,
            "training": lambda: time_training(photos.examples, photos.folder, peers, rounds),
        }
        for part in arguments.only:
            parts[part]()


main()
