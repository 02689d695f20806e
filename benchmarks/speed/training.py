"""Training photos a second at 224×224. Each trainer is a process that prints its own figure."""

import sys
from functools import partial

from PIL import Image
from processes import output_of
from rounds import HERE, compare

from leafsight.support.iteration import grouped

CLASSES, PHOTOS = 8, {"train": 80, "val": 2}
PLAIN = "Model_Lite, plain"


def time_training(examples, folder, peers, rounds):
    data = _class_folders(examples, folder / "classes")
    own = (sys.executable, HERE / "train_leafsight.py", data)
    commands = {
        PLAIN: (sys.executable, HERE / "train_plain.py"),
        "Model_Lite, model-lite-paper": (*own, "model-lite", "model-lite-paper"),
        "Model_Lite, scratch": (*own, "model-lite", "scratch"),
        "leafsight's default": (*own, "mobilenet-plain", "transfer"),
        "timm": (peers, HERE / "peers/train_timm.py", data),
        "Ultralytics": (peers, HERE / "peers/train_ultralytics.py", data),
    }
    measures = {name: partial(_speed, command) for name, command in commands.items()}
    compare("Training, photos/s", measures, rounds, [PLAIN], digits=0)


def _class_folders(examples, root):
    by_size = sorted(grouped(examples, lambda example: example.label).values(), key=len)
    for label, part in enumerate(map(iter, by_size[-CLASSES:])):
        for split, count in PHOTOS.items():
            (root / split / str(label)).mkdir(parents=True)
            for number in range(count):
                with Image.open(next(part).path) as photo:
                    photo.convert("RGB").save(root / split / str(label) / f"{number}.jpg")
    return root


def _speed(command):
    return float(output_of(*command).split()[-1])
