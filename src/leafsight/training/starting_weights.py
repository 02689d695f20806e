"""The network that a run begins with."""

import torch
from torch import nn

from leafsight.errors import UsageError
from leafsight.networks.baselines import NO_WEIGHTS
from leafsight.networks.catalogue import build_network
from leafsight.networks.network import Network
from leafsight.training.bundled_weights import BUNDLED_WEIGHTS, bundled_network
from leafsight.training.run_folder import RunFolder
from leafsight.training.settings import NO_FREEZE, RunSettings, earlier_run


def starting_network(settings: RunSettings, resumed: bool = False) -> Network:
    torch.manual_seed(settings.seed)
    earlier, bundled = earlier_run(settings.weights), settings.weights == BUNDLED_WEIGHTS
    weights = NO_WEIGHTS if resumed or earlier or bundled else settings.weights
    size = settings.recipe.framing.size
    network = build_network(settings.network, len(settings.labels), weights, size)
    if earlier and not resumed:
        _take_over_run(network, settings, RunFolder(earlier))
    if bundled and not resumed:
        _take_over(network, bundled_network(), keep_last_layer=False)
    if settings.freeze and settings.freeze != NO_FREEZE:
        network.freeze_through(settings.freeze)
    if settings.recipe.fixed_wide_kernels and settings.weights != NO_WEIGHTS:
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d) and layer.groups > 1 and layer.kernel_size[0] > 3:
                layer.requires_grad_(False)
    return network


def _take_over_run(network: Network, settings: RunSettings, run: RunFolder) -> None:
    earlier = run.read_settings()
    if earlier.network != settings.network:
        raise UsageError(f"{run.path} holds a {earlier.network}, not a {settings.network}.")
    _take_over(network, run.best_network(), keep_last_layer=earlier.labels == settings.labels)


def _take_over(network: Network, trained: Network, keep_last_layer: bool) -> None:
    """What depends on the input's size stays fresh where that differs."""
    fresh = network.state_dict()
    last = {layer: name for name, layer in network.named_modules()}[network.last_layer()]
    fitting = {
        name: value
        for name, value in trained.state_dict().items()
        if value.shape == fresh[name].shape and (keep_last_layer or not name.startswith(f"{last}."))
    }
    network.load_state_dict(fresh | fitting)
