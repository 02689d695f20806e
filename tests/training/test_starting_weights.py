from dataclasses import replace

import pytest
import torch

from leafsight.errors import UsageError
from leafsight.training.settings import Options, resolve_settings
from leafsight.training.starting_weights import starting_network


def start_from(run, labels, network="model-lite"):
    settings, start = resolve_settings(run.path, Options(network, weights=str(run.path)))
    return starting_network(replace(settings, labels=labels), start).state_dict()


def test_a_run_is_taken_over_whole_for_its_own_labels(trained_run):
    state = start_from(trained_run, trained_run.read_settings().labels)
    torch.testing.assert_close(state, trained_run.best_network().state_dict())


@pytest.mark.parametrize("labels", ["ab", "abc"])
def test_other_labels_get_a_fresh_last_layer(trained_run, labels):
    state, earlier = start_from(trained_run, list(labels)), trained_run.best_network().state_dict()
    fresh = {name for name in state if not torch.equal(state[name], earlier[name])}
    assert fresh == {"body.classifier.weight", "body.classifier.bias"}


def test_another_network_is_refused(trained_run):
    with pytest.raises(UsageError, match="holds a model-lite"):
        start_from(trained_run, ["a", "b"], "gmax")
