"""Whole processes, from start to exit."""

from functools import partial

from networks_alone import exported
from rounds import HERE, LEAFSIGHT, compare, output_of, seconds_of

from leafsight.diagnosis.loading import bundled_names
from leafsight.networks.catalogue import build_network

PEERS = {
    "timm": "diagnose_timm.py",
    "Ultralytics": "diagnose_ultralytics.py",
    "ONNX Runtime": "diagnose_onnx.py",
    "decoding alone": "decode_only.py",
}


def time_diagnosing(photos, peers, rounds):
    network = photos.folder / "peer.onnx"
    network.write_bytes(exported(build_network("mobilenet-v3-small", 38)))
    own = (*LEAFSIGHT, "diagnose", "--format", "json", "--model")
    for title, work, repeats in (
        ("One phone photo", photos.linked(photos.phone, 1), 3 * rounds),
        ("200 phone photos", photos.linked(photos.phone, 200), rounds),
        ("1,000 small JPEGs", photos.linked(photos.small, 1000), rounds),
    ):
        commands = {name: (*own, name, work) for name in bundled_names()}
        commands |= {n: (peers, HERE / "peers" / file, work, network) for n, file in PEERS.items()}
        measures = {name: partial(seconds_of, output_of, *how) for name, how in commands.items()}
        compare(f"{title}, seconds", measures, repeats, ["crops", "crops-small", "decoding alone"])
