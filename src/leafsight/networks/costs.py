"""A network's size and work, counted as the Model_Lite paper counts them."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from leafsight.networks.catalogue import build_network
from leafsight.networks.network import Network


@dataclass(frozen=True)
class Costs:
    parameters: int
    mflops: float


@functools.cache
def costs_of(name: str, classes: int) -> Costs:
    with torch.device("meta"):  # Shapes only: no weights are drawn and no sums are done.
        return count_costs(build_network(name, classes))


def count_costs(network: Network, size: int = 224) -> Costs:
    pixels = torch.zeros(1, size, size, 3, dtype=torch.uint8, device=network.mean.device)
    with torch.no_grad(), _Counter() as counter:
        network.eval()(pixels)
    parameters = sum(parameter.numel() for parameter in network.parameters())
    return Costs(parameters, round(counter.operations / 1e6, 2))


class _Counter(TorchFunctionMode):
    operations = 0

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        output = func(*args, **(kwargs or {}))
        self.operations += _operations(func, args, output)
        return output


def _operations(func: Callable[..., Any], args: Any, output: Any) -> int:
    if func in (F.conv1d, F.conv2d, F.linear):
        return int(output.numel() * args[1][0].numel())
    if func is F.batch_norm:
        return int(4 * output.numel())
    if func is F.scaled_dot_product_attention:
        query, key, value = args[:3]
        return int(query[..., 0].numel() * key.shape[-2] * (query.shape[-1] + value.shape[-1]))
    pooling = func in (Tensor.sum, Tensor.mean, F.adaptive_avg_pool2d) and args[0].ndim == 4
    if pooling and output.numel() == args[0].shape[1]:
        return int(args[0].numel() + output.numel())
    return 0
