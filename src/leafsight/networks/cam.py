"""Class activation maps from gradients, for any network and layer."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from leafsight.errors import UsageError
from leafsight.networks.network import Network


def grad_cam_weights(activations: Tensor, gradients: Tensor) -> Tensor:
    """Selvaraju and others, "Grad-CAM", 2017."""
    return gradients.mean((2, 3))


def xgrad_cam_weights(activations: Tensor, gradients: Tensor) -> Tensor:
    """Fu and others, "Axiom-based Grad-CAM", 2020."""
    return (gradients * activations).sum((2, 3)) / (activations.sum((2, 3)) + 1e-7)


METHODS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "grad-cam": grad_cam_weights,
    "xgrad-cam": xgrad_cam_weights,
}


def activation_maps(
    network: Network, pixels: Tensor, method: str = "grad-cam", layer: str | None = None
) -> tuple[Tensor, Tensor]:
    """The logits, and for each photo's likeliest class a map at the layer's own size.

    Without `layer` it is the last layer with positions that the answer depends on.
    """
    if method not in METHODS:
        raise UsageError(f"There is no method {method!r}. Choose from: {', '.join(METHODS)}.")
    with torch.enable_grad():
        activations, logits = _forward(network.eval(), pixels, layer or _last_block(network))
        (gradients,) = torch.autograd.grad(logits.amax(1).sum(), activations)
    maps = network.as_map(activations.detach())
    weights = METHODS[method](maps, network.as_map(gradients))
    return logits.detach(), torch.einsum("bc,bchw->bhw", weights, maps).relu()


def _last_block(network: Network) -> str | None:
    """A head that reads only the class token gives the last patch tokens no gradient."""
    if getattr(network.body, "global_pool", None) != "token":
        return None
    return [name for name, _ in network.body.named_modules() if name.endswith(".norm1")][-1]


def _forward(network: Network, pixels: Tensor, layer: str | None) -> tuple[Tensor, Tensor]:
    if layer is None:
        features = network.features(pixels).detach().requires_grad_()
        return features, network.head(features.clone())
    outputs: list[Tensor] = []

    def keep(_: nn.Module, __: object, output: Tensor) -> Tensor:
        outputs.append(output if output.requires_grad else output.requires_grad_())
        return output.clone()  # The next layer may work in place.

    with network.layer(layer).register_forward_hook(keep):
        logits = network(pixels)
    if not outputs:
        raise UsageError(f"The layer {layer!r} only holds others. Name one inside it.")
    return outputs[-1], logits
