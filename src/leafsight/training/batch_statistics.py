"""Batch-norm statistics for epochs too short for the running averages to keep up."""

import torch
from torch import nn

from leafsight.networks.network import Network
from leafsight.training.inputs.corpus import Corpus

STEPS_TO_KEEP_UP = 20


@torch.no_grad()
def recount_statistics(network: Network, corpus: Corpus, batch_size: int) -> None:
    modules = network.train().modules()
    norms = {m: m.momentum for m in modules if isinstance(m, nn.BatchNorm2d) and m.training}
    for norm in norms:
        norm.reset_running_stats()
        norm.momentum = None  # A plain average.
    train = corpus.part("train")[: STEPS_TO_KEEP_UP * batch_size]
    steps = max(len(train) // batch_size, 1)
    for first in range(steps):
        network(torch.from_numpy(corpus.pixels(train[first::steps])).to(network.mean.device))
    for norm, momentum in norms.items():
        norm.momentum = momentum
