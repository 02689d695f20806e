"""Every network, by name."""

import difflib
from pathlib import Path
from typing import cast

import timm
from timm.models.resnet import ResNet

from leafsight.errors import UsageError
from leafsight.networks import baselines, fused_mobilenet, patch_transformer
from leafsight.networks.baselines import IMAGENET_WEIGHTS, NO_WEIGHTS
from leafsight.networks.network import Network
from leafsight.networks.published import fused_resnet, model_lite

NAMES = (
    *model_lite.FAMILY,
    *fused_resnet.FAMILY,
    *fused_mobilenet.FAMILY,
    patch_transformer.NAME,
    *baselines.FROM_TIMM,
    *baselines.FROM_TORCHVISION,
)


def has_pretrained_weights(name: str) -> bool:
    return name not in model_lite.FAMILY


def has_fixed_size(name: str) -> bool:
    """Whether, like most transformers, it takes only the size that it was built for."""
    return name not in NAMES and baselines.has_fixed_size(name)


def check_network(name: str, weights: str = NO_WEIGHTS) -> None:
    """Refuse a wrong name or weights file before any long work starts."""
    if name not in NAMES and not _in_timm(name):
        close = difflib.get_close_matches(name.lower(), NAMES, 1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise UsageError(f"{name!r} is neither in `leafsight networks` nor a timm name.{hint}")
    if weights != NO_WEIGHTS and not has_pretrained_weights(name):
        raise UsageError(f"{name} has no pretrained weights. Train it with --weights none.")
    if weights not in (NO_WEIGHTS, IMAGENET_WEIGHTS) and not Path(weights).is_file():
        raise UsageError(
            f"--weights takes imagenet, none, a bundled model, a file or a run; {weights} is "
            "none of them."
        )


def build_network(name: str, classes: int, weights: str = NO_WEIGHTS, size: int = 224) -> Network:
    """`weights` is "none", "imagenet" or the path of a weights file."""
    check_network(name, weights)
    if name in model_lite.FAMILY:
        return Network(model_lite.LiteResNet(classes, model_lite.FAMILY[name]))
    if name in fused_resnet.FAMILY:
        resnet = baselines.timm_network("resnet50.a1_in1k", classes, weights, size).body
        return Network(fused_resnet.FusedResNet(cast(ResNet, resnet), *fused_resnet.FAMILY[name]))
    if name in fused_mobilenet.FAMILY:
        backbone = baselines.timm_network(fused_mobilenet.BACKBONE, classes, weights, size).body
        fusion = fused_mobilenet.FAMILY[name]
        return Network(fused_mobilenet.FusedMobileNet(backbone, classes, fusion))
    if name == patch_transformer.NAME:
        transformer = baselines.timm_network(
            patch_transformer.BACKBONE, 0, weights, size, dynamic_img_size=True
        )
        return Network(patch_transformer.PatchTransformer(transformer.body, classes))
    if name in baselines.FROM_TORCHVISION:
        return baselines.torchvision_network(name, classes, weights)
    return baselines.timm_network(baselines.FROM_TIMM.get(name, name), classes, weights, size)


def _in_timm(name: str) -> bool:
    try:
        return timm.is_model(name) and timm.get_pretrained_cfg(name) is not None
    except RuntimeError:  # A known architecture with an unknown tag.
        return False
