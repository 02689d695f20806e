"""The papers' baselines and any other timm network, with or without pretrained weights."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
from safetensors.torch import load_file
from torch import Tensor, nn

from leafsight.errors import TrainingError
from leafsight.networks.network import Body, Network

FROM_TIMM = {
    "mobilenet-v2": "mobilenetv2_100",
    "mobilenet-v3-small": "mobilenetv3_small_100",
    "ghostnet-0.5": "ghostnet_050",
    "ghostnet-1.0": "ghostnet_100",
    "densenet-121": "densenet121.tv_in1k",
    "vgg16": "vgg16",
    "mnasnet-1.0": "mnasnet_100",
}
# name: (torchvision's name, its last layer, the layers of its head)
FROM_TORCHVISION = {
    "shufflenet-v2-0.5": ("shufflenet_v2_x0_5", "fc", ("pool", "flatten", "fc")),
    "shufflenet-v2-1.0": ("shufflenet_v2_x1_0", "fc", ("pool", "flatten", "fc")),
    "squeezenet-1.0": ("squeezenet1_0", "classifier.1", ("classifier", "flatten")),
    "squeezenet-1.1": ("squeezenet1_1", "classifier.1", ("classifier", "flatten")),
    "alexnet": ("alexnet", "classifier.6", ("avgpool", "flatten", "classifier")),
    "googlenet": ("googlenet", "fc", ("avgpool", "flatten", "dropout", "fc")),
}
NO_WEIGHTS = "none"
IMAGENET_WEIGHTS = "imagenet"


class Chain(Body):
    """A torchvision network's layers in order, split where its head begins."""

    def __init__(self, network: nn.Module, head: Sequence[str]) -> None:
        super().__init__()
        layers = dict(network.named_children())
        self._features, self._head = [name for name in layers if name not in head], head
        layers |= {"pool": nn.AdaptiveAvgPool2d(1), "flatten": nn.Flatten()}
        for name in (*self._features, *head):
            self.add_module(name, layers[name])

    def forward_features(self, x: Tensor) -> Tensor:
        return self._through(self._features, x)

    def forward_head(self, x: Tensor) -> Tensor:
        return self._through(self._head, x)

    def _through(self, names: Sequence[str], x: Tensor) -> Tensor:
        for name in names:
            x = self.get_submodule(name)(x)
        return x


def has_fixed_size(timm_name: str) -> bool:
    return getattr(timm.get_pretrained_cfg(timm_name), "fixed_input_size", False)


def timm_network(name: str, classes: int, weights: str, size: int, **options: Any) -> Network:
    if has_fixed_size(name):
        options["img_size"] = size
    if weights not in (NO_WEIGHTS, IMAGENET_WEIGHTS):
        options["pretrained_cfg_overlay"] = {"file": weights}
    with _loading(name, weights):
        body: Any = timm.create_model(name, weights != NO_WEIGHTS, num_classes=classes, **options)
        if "pretrained_cfg_overlay" in options:
            _check_covered(body, weights)
    return Network(body, body.pretrained_cfg["mean"], body.pretrained_cfg["std"])


def _check_covered(body: Any, file: str) -> None:
    """timm would leave random whatever the file lacks."""
    given = timm.models.load_state_dict(file)
    head = body.pretrained_cfg["classifier"]
    for name, _ in body.named_parameters():
        if name not in given and not name.startswith(head):
            raise ValueError(f"it has no {name}")


def torchvision_network(name: str, classes: int, weights: str) -> Network:
    model, last, head = FROM_TORCHVISION[name]
    options = {"aux_logits": False, "init_weights": True} if name == "googlenet" else {}
    network = torchvision.models.get_model(model, num_classes=classes, **options)
    if weights != NO_WEIGHTS:
        with _loading(name, weights):
            state = _torchvision_state(model, weights)
            kept = {k: v for k, v in state.items() if not k.startswith((f"{last}.", "aux"))}
            fresh = network.get_submodule(last).state_dict(prefix=f"{last}.")
            network.load_state_dict(kept | fresh)
    if name == "googlenet":  # Its published weights take pixels from -1 to 1.
        return Network(Chain(network, head), (0.5,) * 3, (0.5,) * 3)
    return Network(Chain(network, head))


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
