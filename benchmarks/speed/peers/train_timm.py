"""MobileNetV3-Small, with timm's training transforms. The first of two epochs is not timed."""

import sys
import time

import timm
import torch

transform = timm.data.create_transform(224, is_training=True)
photos = timm.data.create_dataset("", sys.argv[1], "train", transform=transform)
model = timm.create_model("mobilenetv3_small_100", num_classes=8)
optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
ends = []
for _ in range(2):
    for pixels, targets in torch.utils.data.DataLoader(photos, 32, shuffle=True):
        torch.nn.functional.cross_entropy(model(pixels), targets).backward()
        optimizer.step()
        optimizer.zero_grad()
    ends.append(time.perf_counter())
print(len(photos) / (ends[-1] - ends[0]))
