"""Fine-tuning with timm's own defaults until the time is up, on a leafsight run's split.

    python benchmarks/timm_finetune.py RUN/split.csv MINUTES

The transforms, SGD and cosine schedule are those of timm's training script, at batch 32.
"""

import csv
import math
import sys
import time

STARTED = time.monotonic()
SECONDS = 60 * float(sys.argv[2]) - 10


def main():
    import timm
    import timm.optim
    import torch
    from PIL import Image

    with open(sys.argv[1], encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    labels = sorted({row["label"] for row in rows})
    model = timm.create_model("mobilenetv3_large_100.ra_in1k", True, num_classes=len(labels))
    config = timm.data.resolve_model_data_config(model)

    def batches(split, training=False):
        transform = timm.data.create_transform(**config, is_training=training)
        part = [row for row in rows if row["split"] == split]
        for chosen in torch.randperm(len(part)).tensor_split(math.ceil(len(part) / 32)):
            photos = [transform(Image.open(part[i]["path"]).convert("RGB")) for i in chosen]
            yield (
                torch.stack(photos),
                torch.tensor([labels.index(part[i]["label"]) for i in chosen]),
            )

    @torch.no_grad()
    def accuracy(split):
        return torch.cat([model.eval()(x).argmax(1) == y for x, y in batches(split)]).float().mean()

    optimizer = timm.optim.create_optimizer_v2(model, "sgd", 0.0125, weight_decay=2e-5)
    best, state, progress = -1, None, 0
    while progress < 1:
        for photos, targets in batches("train", training=True):
            if (progress := (time.monotonic() - STARTED) / SECONDS) >= 1:
                break
            for group in optimizer.param_groups:
                group["lr"] = 0.0125 * (1 + math.cos(math.pi * progress)) / 2
            logits = model.train()(photos)
            torch.nn.functional.cross_entropy(logits, targets, label_smoothing=0.1).backward()
            optimizer.step()
            optimizer.zero_grad()
        if (score := accuracy("val")) >= best:
            best, state = score, {name: value.clone() for name, value in model.state_dict().items()}
    model.load_state_dict(state)
    print(f"val {best:.2%}, test {accuracy('test'):.2%}, {time.monotonic() - STARTED:.0f} s")


main()
