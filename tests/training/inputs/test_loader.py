from dataclasses import replace

import pytest
import torch

from leafsight.networks.catalogue import build_network
from leafsight.photos.decoding import Framing, read_pixels
from leafsight.training.inputs import cache, loader
from leafsight.training.inputs.corpus import TrainingData, split_corpus
from leafsight.training.pipeline import train
from leafsight.training.recipes import RECIPES
from leafsight.training.settings import Options

RECIPE = RECIPES["scratch"].at_size(64)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_workers_change_no_weight(toy_data, tmp_path, monkeypatch):
    varied = replace(RECIPES["transfer"], augmentation="field", first_size=112)
    monkeypatch.setitem(RECIPES, "transfer", varied)
    weights = []
    for workers in (0, 1):
        monkeypatch.setattr(loader, "worker_count", lambda *_, workers=workers: workers)
        options = Options(weights="bundled", epochs=3, size=96)
        run = train(toy_data, tmp_path / str(workers), options, export=False)
        weights.append(run.read_checkpoint().weights)
        assert [row.size for row in run.read_metrics()] == [64, 64, 80]
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_a_photo_is_decoded_once_for_every_list(toy_data, tmp_path, monkeypatch):
    whole = split_corpus(TrainingData(toy_data), RECIPE, 0, tmp_path / "cache")
    rows = [f"{e.path},{e.label}" for e in whole.examples if "scab" not in e.label]
    (tmp_path / "part.csv").write_text("\n".join(["path,label", *rows]))
    monkeypatch.delattr(cache, "pixels_or_fault")
    cropping = replace(RECIPE, framing=Framing(48, 64))
    part = split_corpus(TrainingData(tmp_path / "part.csv"), cropping, 0, tmp_path / "cache")
    first = part.examples[0]
    assert (part.pixels([first])[0] == read_pixels(first.path, cropping.framing)).all()


@pytest.mark.parametrize("name", ["model-lite", "ca-mobilenet-fused"])
def test_for_mps_batch_norm_gets_nothing_channels_last(name):
    network, layouts = build_network(name, 3), []
    network.use_contiguous_layout()

    def watch(_, inputs, output):
        layouts.append(inputs[0].is_contiguous())
        output.grad_fn.register_prehook(lambda grads: layouts.append(grads[0].is_contiguous()))

    norms = [module for module in network.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    for norm in norms:
        norm.register_forward_hook(watch)
    network(torch.randint(256, (2, 64, 64, 3), dtype=torch.uint8)).sum().backward()
    assert layouts == [True] * 2 * len(norms)
