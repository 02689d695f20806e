"""The default model's weights for PyTorch: a start for training that needs no download."""

import functools
from collections.abc import Sequence

from safetensors.torch import load_file, save

from leafsight.datasets.examples import Example
from leafsight.datasets.identity import fingerprint
from leafsight.diagnosis.loading import BUNDLED_FOLDER, DEFAULT_MODEL, load
from leafsight.diagnosis.model_file import FINGERPRINT_BYTES
from leafsight.networks.catalogue import build_network
from leafsight.networks.network import Network
from leafsight.support.files import write_atomically

BUNDLED_WEIGHTS = "bundled"
BUNDLED_NETWORK = "mobilenet-plain"
_FILE = BUNDLED_FOLDER / f"{DEFAULT_MODEL}.safetensors"
_PHOTOS_SAMPLED = 100


def write_bundled_weights(network: Network) -> None:
    """Matrices are stored in half precision. Variances would underflow in it."""
    state = network.state_dict()
    halved = {k: (v.half() if v.ndim > 1 else v).contiguous() for k, v in state.items()}
    write_atomically(_FILE, save(halved))


def bundled_network() -> Network:
    state = load_file(_FILE)
    network = build_network(BUNDLED_NETWORK, len(state["body.classifier.bias"]))
    network.load_state_dict(state)
    return network.eval()


@functools.cache
def learned_photos() -> frozenset[bytes]:
    """The starts of the fingerprints of its training photos."""
    return frozenset(load().info.seen_in("train"))


def share_learned(examples: Sequence[Example]) -> float:
    learned, sample = learned_photos(), examples[:: len(examples) // _PHOTOS_SAMPLED + 1]
    return sum(fingerprint(e.path)[:FINGERPRINT_BYTES] in learned for e in sample) / len(sample)
