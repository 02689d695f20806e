"""The network that a run begins with."""

import torch

from leafsight.errors import UsageError
from leafsight.networks.baselines import NO_WEIGHTS
from leafsight.networks.catalogue import build_network
from leafsight.networks.network import Network
from leafsight.training.run_folder import RunFolder
from leafsight.training.settings import RunSettings, earlier_run


def starting_network(settings: RunSettings, resumed: bool = False) -> Network:
    torch.manual_seed(settings.seed)
    earlier = earlier_run(settings.weights)
    weights = NO_WEIGHTS if resumed or earlier else settings.weights
    size = settings.recipe.framing.size
    network = build_network(settings.network, len(settings.labels), weights, size)
    if earlier and not resumed:
        _take_over(network, settings, RunFolder(earlier))
    if settings.freeze:
        network.freeze_through(settings.freeze)
    return network


def _take_over(network: Network, settings: RunSettings, run: RunFolder) -> None:
    """The run's best weights. Its last layer is kept only if the labels are the same."""
    earlier = run.read_settings()
    if earlier.network != settings.network:
        raise UsageError(f"{run.path} holds a {earlier.network}, not a {settings.network}.")
    fresh, state = network.state_dict(), run.best_network().state_dict()
    classes = len(settings.labels) + (earlier.labels != settings.labels)
    with torch.device("meta"):  # Only the last layer's shapes change with the class count.
        other = build_network(settings.network, classes, size=settings.recipe.framing.size)
    shapes = {name: value.shape for name, value in other.state_dict().items()}
    fitting = {k: v for k, v in state.items() if v.shape == fresh[k].shape == shapes[k]}
    network.load_state_dict(fresh | fitting)
