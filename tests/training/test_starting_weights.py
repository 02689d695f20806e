from dataclasses import replace
from statistics import fmean
from types import SimpleNamespace

import pytest
import torch

import leafsight
from leafsight.datasets.reading import read_examples
from leafsight.errors import UsageError
from leafsight.networks.published.fused_resnet import attention_units
from leafsight.support.text import csv_line
from leafsight.training.guard import guarding_model
from leafsight.training.optimizers import build_optimizer
from leafsight.training.run_folder import RunFolder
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


def test_the_last_layer_is_kept_for_the_labels_that_the_start_has(toy_data):
    settings, start = resolve_settings(toy_data, Options())
    labels = ["Apple___Apple_scab", "fig___rust", "apple___healthy"]
    scab, fig, healthy = (
        starting_network(replace(settings, labels=labels), start).last_layer().weight
    )
    learned = dict(zip(start.labels, start.network().last_layer().weight, strict=True))
    assert torch.allclose(
        scab - healthy, learned["apple___scab"] - learned["apple___healthy"], atol=1e-5
    )
    assert not fig.any()


def test_freezing_a_resnet_leaves_all_its_attention_to_learn(toy_data):
    options = Options("ca-resnet50-wamsff", "resnet-short", weights="none", freeze="stage2")
    settings, start = resolve_settings(toy_data, options)
    network = starting_network(replace(settings, labels=["a", "b"]), start).train()
    groups = build_optimizer(network, settings.recipe).param_groups
    rates = {parameter: group["rate"] for group in groups for parameter in group["params"]}
    body, units = network.body, attention_units(network)
    usual = rates[body.stage3[0].conv1.weight]
    assert body.stage2[0].conv1.weight not in rates
    assert not body.stage2[0].bn1.training
    assert [unit.squeeze[1].training for unit in units] == [True] * 16
    added = (*units, body.fusion.weighted)
    assert all(rates[parameter] > usual for module in added for parameter in module.parameters())


def test_a_run_from_a_run_keeps_the_guard_of_the_first_start(trained_run, tmp_path):
    run, few = RunFolder(tmp_path), SimpleNamespace(part=lambda _: range(30))
    for first_start, guard in (("crops", "crops-small"), ("imagenet", None), (str(tmp_path), None)):
        run.write_settings(replace(trained_run.read_settings(), weights=first_start))
        assert getattr(guarding_model(str(tmp_path), few), "name", None) == guard


def test_a_model_of_few_photos_abstains_as_its_start_did(cli, real_data, tmp_path):
    examples = read_examples(real_data / "world.csv") + read_examples(real_data / "unknown.csv")
    bean, apple, scenes = (
        [e for e in examples if (e.source, e.split) == (source, "test")]
        for source in ("ibean", "plantpathology", "background")
    )
    rows = [("path", "label"), *((example.path, example.label) for example in bean[::2])]
    (tmp_path / "bean.csv").write_text("".join(map(csv_line, rows)))
    call = cli("train", tmp_path / "bean.csv", "--out", tmp_path / "run", "--epochs", 2)
    assert ("will not know 81 labels" in call.err, "base model knew" in call.err) == (True, True)
    model = leafsight.load(tmp_path / "run")

    def answered(part):
        return fmean(r.status == "ok" for r in model.diagnose_many(e.path for e in part))

    assert (answered(scenes), answered(apple[::15]), answered(bean[1::2]) > 0.5) == (0, 0, True)
