"""The papers' baselines and any other timm network, with or without pretrained weights."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
from safetensors.torch import load_file

from leafsight.errors import TrainingError
from leafsight.networks.network import Network

FROM_TIMM = {
    "mobilenet-v2": "mobilenetv2_100",
    "mobilenet-v3-small": "mobilenetv3_small_100",
    "ghostnet-0.5": "ghostnet_050",
    "ghostnet-1.0": "ghostnet_100",
    "densenet-121": "densenet121.tv_in1k",
    "vgg16": "vgg16",
    "mnasnet-1.0": "mnasnet_100",
}
# name: (torchvision's name, its last layer)
FROM_TORCHVISION = {
    "shufflenet-v2-0.5": ("shufflenet_v2_x0_5", "fc"),
    "shufflenet-v2-1.0": ("shufflenet_v2_x1_0", "fc"),
    "squeezenet-1.0": ("squeezenet1_0", "classifier.1"),
    "squeezenet-1.1": ("squeezenet1_1", "classifier.1"),
    "alexnet": ("alexnet", "classifier.6"),
    "googlenet": ("googlenet", "fc"),
}
NO_WEIGHTS = "none"
IMAGENET_WEIGHTS = "imagenet"


def timm_network(name: str, classes: int, weights: str, size: int) -> Network:
    options: dict[str, Any] = {}
    if getattr(timm.get_pretrained_cfg(name), "fixed_input_size", False):
        options["img_size"] = size
    if weights not in (NO_WEIGHTS, IMAGENET_WEIGHTS):
        options["pretrained_cfg_overlay"] = {"file": weights}
    with _loading(name, weights):
        body: Any = timm.create_model(name, weights != NO_WEIGHTS, num_classes=classes, **options)
    return Network(body, body.pretrained_cfg["mean"], body.pretrained_cfg["std"])


def torchvision_network(name: str, head: str, classes: int, weights: str) -> Network:
    # GoogLeNet's published weights expect their input rescaled, and it has two extra heads.
    googlenet = {"aux_logits": False, "init_weights": True, "transform_input": True}
    options = googlenet if name == "googlenet" else {}
    body = torchvision.models.get_model(name, num_classes=classes, **options)
    if weights != NO_WEIGHTS:
        with _loading(name, weights):
            state = _torchvision_state(name, weights)
            kept = {k: v for k, v in state.items() if not k.startswith((f"{head}.", "aux"))}
            body.load_state_dict(kept | body.get_submodule(head).state_dict(prefix=f"{head}."))
    return Network(body)


def _torchvision_state(name: str, weights: str) -> Any:
    if weights == IMAGENET_WEIGHTS:
        published = torchvision.models.get_model_weights(name)["DEFAULT"]
        return published.get_state_dict(check_hash=True, weights_only=True)
    if Path(weights).suffix == ".safetensors":
        return load_file(weights)
    return torch.load(weights, map_location="cpu", weights_only=True)


@contextlib.contextmanager
def _loading(name: str, weights: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Hubs, sockets and file formats each have their own.
        if weights == NO_WEIGHTS:
            raise
        cause = " ".join(str(error).split())[:200]
        raise TrainingError(
            f"The weights {weights!r} for {name} could not be loaded ({cause}). Give a file made "
            "for this network with --weights FILE, or train from scratch with --weights none."
        ) from error
