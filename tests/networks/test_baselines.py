import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file

from leafsight.errors import TrainingError, UsageError
from leafsight.networks import baselines
from leafsight.networks.catalogue import build_network
from leafsight.networks.costs import costs_of
from leafsight.networks.network import Network

PIXELS = torch.randint(256, (2, 64, 64, 3), dtype=torch.uint8, generator=torch.Generator())


@pytest.mark.parametrize(
    ("name", "parameters", "mflops"),
    [
        ("mobilenet-v2", 2.2e6, 326.23),
        ("mobilenet-v3-small", 1.5e6, 61.47),
        ("shufflenet-v2-0.5", 3.6e5, 43.57),
        ("shufflenet-v2-1.0", 1.3e6, 151.71),
        ("squeezenet-1.0", 7.5e5, 734.13),
        ("squeezenet-1.1", 7.3e5, 264.35),
        ("ghostnet-0.5", 1.3e6, 48.43),
        ("ghostnet-1.0", 3.9e6, 154.61),
    ],
)
def test_they_are_the_papers_networks(name, parameters, mflops):
    costs = costs_of(name, 20)
    assert float(f"{costs.parameters:.1e}") == parameters
    assert costs.mflops == pytest.approx(mflops, abs=0.1)


@pytest.mark.parametrize("name", ["shufflenet-v2-0.5", "squeezenet-1.1", "alexnet", "googlenet"])
@torch.no_grad()
def test_torchvision_weights_from_a_file_compute_what_torchvision_does(name, tmp_path):
    model, last, _ = baselines.FROM_TORCHVISION[name]
    options = {"init_weights": True, "transform_input": True} if name == "googlenet" else {}
    theirs = torchvision.models.get_model(model, num_classes=7, **options).eval()
    torch.save(theirs.state_dict(), tmp_path / "weights.pth")
    ours = build_network(name, 7, str(tmp_path / "weights.pth")).eval()
    ours.layer(last).load_state_dict(theirs.get_submodule(last).state_dict())
    torch.testing.assert_close(ours(PIXELS), Network(theirs)(PIXELS), rtol=1e-3, atol=1e-6)


def test_any_timm_name_with_a_weights_file(tmp_path):
    theirs = timm.create_model("mobilenetv3_small_050")
    save_file(theirs.state_dict(), tmp_path / "weights.safetensors")
    ours = build_network("mobilenetv3_small_050", 4, str(tmp_path / "weights.safetensors"))
    assert torch.equal(ours.layer("conv_stem").weight, theirs.conv_stem.weight)
    assert ours(PIXELS).shape == (2, 4)


def test_unreachable_weights_stop_the_run(monkeypatch):
    def offline(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr(torchvision.models.WeightsEnum, "get_state_dict", offline)
    with pytest.raises(TrainingError, match=r"no network.*--weights FILE.*--weights none"):
        build_network("squeezenet-1.1", 3, "imagenet")


def test_weights_that_were_never_published_stop_the_run():
    with pytest.raises(TrainingError, match="--weights none"):
        build_network("ghostnet-0.5", 3, "imagenet")


@pytest.mark.parametrize("name", ["squeezenet-1.1", "mobilenet-v3-small"])
def test_another_networks_weights_stop_the_run(name, tmp_path):
    torch.save({"conv.weight": torch.zeros(1)}, tmp_path / "other.pth")
    with pytest.raises(TrainingError, match="could not be loaded"):
        build_network(name, 3, str(tmp_path / "other.pth"))


def test_a_misspelt_name_gets_a_hint():
    with pytest.raises(UsageError, match="Did you mean model-lite"):
        build_network("Model_Lite", 3)


def test_frozen_layers_keep_weights_and_statistics():
    network = build_network("model-lite", 3)
    network.freeze_through("stage2")
    before = {name: value.clone() for name, value in network.body.state_dict().items()}
    network.train()(PIXELS).sum().backward()
    torch.optim.SGD(network.parameters(), 1.0).step()
    after = network.body.state_dict()
    changed = {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert changed == {"stage3", "stage4", "classifier"}
