"""Whole processes, from start to exit."""

from functools import partial

from networks_alone import exported
from processes import LEAFSIGHT, output_of
from rounds import HERE, compare, seconds_of

from leafsight.diagnosis.loading import bundled_names
from leafsight.networks.catalogue import build_network

PEERS = {
    "timm": "diagnose_timm.py",
    "Ultralytics": "diagnose_ultralytics.py",
    "ONNX Runtime": "diagnose_onnx.py",
    "decoding alone": "decode_only.py",
}


def time_one_photo(photos, peers, rounds):
    _compare("One phone photo", photos.phone[0], photos, peers, rounds)


def time_many_photos(photos, peers, rounds):
    _compare("200 phone photos", photos.linked(photos.phone, 200), photos, peers, rounds)
    _compare("1,000 small JPEGs", photos.linked(photos.small, 1000), photos, peers, rounds)


def _compare(title, work, photos, peers, rounds):
    network = photos.folder / "peer.onnx"
    if not network.exists():
        network.write_bytes(exported(build_network("mobilenet-v3-small", 38)))
    own = (*LEAFSIGHT, "diagnose", work, "--format", "json", "--model")
    commands = {name: (*own, name) for name in bundled_names()}
    folder = work if work.is_dir() else photos.linked([work], 1)
    commands |= {n: (peers, HERE / "peers" / file, folder, network) for n, file in PEERS.items()}
    measures = {name: partial(seconds_of, output_of, *how) for name, how in commands.items()}
    compare(f"{title}, seconds", measures, rounds, ["crops", "crops-small", "decoding alone"])
