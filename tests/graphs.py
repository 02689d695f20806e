"""Model graphs around untrained networks."""

import drawn
import numpy as np
import torch

from leafsight.export.graph import ModelGraph, heat_for
from leafsight.export.novelty import Distance, Novelty

PIXELS = np.stack([drawn.leaf(label, side=64) for label in drawn.SPOT_COLOURS])


def untrained_graph(network):
    pixels = torch.tensor(PIXELS)
    with torch.no_grad():
        for _ in range(20):  # Fresh batch statistics would let the signal die out.
            network(pixels)
        width = network.pooled(network.eval().features(pixels)).shape[1]
    pooled = torch.rand(60, width)
    novelty = Novelty(Distance(pooled, torch.arange(60) % 3), pooled, torch.rand(60, 3))
    return ModelGraph(network, 1.5, novelty, heat_for(network, pixels))
