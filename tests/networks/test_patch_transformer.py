"""The default network, on a backbone small enough to train here."""

import json

import drawn
import numpy as np
import pytest
import torch

import leafsight
from leafsight.diagnosis.model import Model
from leafsight.export import int8
from leafsight.networks import patch_transformer
from leafsight.networks.catalogue import build_network
from leafsight.networks.patch_transformer import NAME
from leafsight.training.pipeline import train
from leafsight.training.settings import Options

LABELS = ["apple___healthy", "apple___rust", "bean___healthy", "bean___rust", "other___weeds"]


@pytest.fixture(autouse=True)
def small_backbone(monkeypatch):
    monkeypatch.setattr(patch_transformer, "BACKBONE", "test_vit")


@pytest.fixture
def body():
    torch.manual_seed(0)
    body = build_network(NAME, len(LABELS), size=64).body.eval()
    body.head.share_among(LABELS)
    return body


def test_rust_on_one_crop_teaches_rust_on_another(body):
    tokens = torch.randn(1, 17, 64)
    before = body.logits(tokens).labels[0]
    body.logits(tokens).labels[0, 1].backward()
    torch.optim.SGD([body.head.symptom.weight], 1.0, maximize=True).step()
    gains = (body.logits(tokens).labels[0] - before).tolist()
    assert gains == pytest.approx([0, gains[1], 0, gains[1], 0]) and gains[1] > 0


def test_a_few_sick_patches_count_as_much_as_a_whole_sick_leaf(body):
    sick = 9 * body.head.sickness.weight.detach()
    few, all_over = torch.zeros(1, 256, 256), sick.expand(1, 256, 256)
    few[:, :6] = sick
    torch.testing.assert_close(body.head.sick_logit(few), body.head.sick_logit(all_over))


def test_each_label_gains_the_log_probability_of_its_side(body):
    tokens = torch.randn(1, 17, 64)
    labels, sickness = body.logits(tokens)
    sick = sickness.sigmoid().item()
    expected = np.log([1 - sick, sick, 1 - sick, sick, 1])
    assert (body.forward_head(tokens) - labels)[0].tolist() == pytest.approx(expected, abs=1e-5)


def test_it_trains_exports_and_holds_in_8_bits(drawn_data, tmp_path, monkeypatch):
    options = Options(NAME, "finetune", epochs=24, size=64, weights="none")
    run = train(drawn_data, tmp_path, options)
    assert json.loads(run.scores_file.read_text())["accuracy"] > 0.9
    model = leafsight.load(run.path)
    photos = [np.asarray(drawn.leaf(label, 900, side=64)) for label in drawn.SPOT_COLOURS]
    assert [model.read(pixels).sickness > 0.5 for pixels in photos] == [False, True, True]

    monkeypatch.setattr(int8, "_WEIGHTS_OF_A_LARGE_PRODUCT", 10_000)
    small = Model(int8.with_int8_products(model.content, model.info, photos))
    assert len(small.content) < 0.8 * len(model.content)
    for pixels in photos:
        expected = model.read(pixels).probabilities
        assert small.read(pixels).probabilities == pytest.approx(expected, abs=0.02)
