"""Model_Lite as the paper writes it, channels-last, on a ready-made batch."""

import time

import torch

from leafsight.networks.catalogue import build_network

WARM_UP, STEPS, BATCH = 10, 20, 32

network = build_network("model-lite", 8)
network.body.use_subgrids = False
optimizer = torch.optim.Adam(network.parameters())
pixels = torch.randint(256, (BATCH, 224, 224, 3), dtype=torch.uint8)
ends = []
for _ in range(WARM_UP + STEPS):
    torch.nn.functional.cross_entropy(network(pixels), torch.arange(BATCH) % 8).backward()
    optimizer.step()
    optimizer.zero_grad()
    ends.append(time.perf_counter())
print(STEPS * BATCH / (ends[-1] - ends[WARM_UP - 1]))
