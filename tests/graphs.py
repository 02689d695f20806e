"""Model graphs around untrained networks."""

import drawn
import numpy as np
import torch

from leafsight.export.graph import ModelGraph, heat_for
from leafsight.export.novelty import Novelty

PIXELS = np.stack([drawn.leaf(label, side=64) for label in drawn.SPOT_COLOURS])


def untrained_graph(network):
    pixels = torch.tensor(PIXELS)
    with torch.no_grad():
        for _ in range(20):  # Fresh batch statistics would let the signal die out.
            network(pixels)
        width = network.embedding(network.eval().features(pixels)).shape[1]
    novelty = Novelty(torch.rand(60, width), list("abc" * 20))
    graph = ModelGraph(network, novelty, heat_for(network, pixels))
    graph.temperature = 1.5
    return graph
