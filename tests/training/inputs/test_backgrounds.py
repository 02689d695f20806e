import drawn
import numpy as np
from PIL import Image

from leafsight.datasets.examples import Example
from leafsight.datasets.lists import write_csv_list
from leafsight.training.inputs.backgrounds import BackgroundSwap, leaf_mask
from leafsight.training.inputs.corpus import TrainingData, split_corpus
from leafsight.training.recipes import RECIPES

GRASS, RUST = (20, 220, 20), (220, 220, 0)


def test_the_mask_is_the_leaf_and_only_on_a_plain_card():
    leaf = drawn.lab_leaf()
    on_leaf = (np.asarray(leaf) != leaf.getpixel((0, 0))).any(2)
    assert ((np.asarray(leaf_mask(leaf)) > 127) == on_leaf).mean() > 0.97
    assert leaf_mask(Image.new("RGB", (99, 99), GRASS)) is None


def test_lab_leaves_move_before_healthy_scenes_and_field_leaves_stay(tmp_path):
    examples = []
    for seed in range(6):
        photos = {
            ("lab", "rust"): drawn.lab_leaf(seed),
            ("field", "healthy"): Image.new("RGB", (99 + seed, 99), GRASS),
            ("field", "rust"): Image.new("RGB", (99 + seed, 99), RUST),
        }
        for (source, label), photo in photos.items():
            path = drawn.save(photo, tmp_path / f"{source}{label}{seed}.png")
            examples.append(Example(path, label, "train" if seed else "val", source))
    write_csv_list(tmp_path / "list.csv", examples)
    corpus = split_corpus(
        TrainingData(tmp_path / "list.csv"), RECIPES["world"], 0, tmp_path / "cache"
    )
    backgrounds, rng = BackgroundSwap(corpus), np.random.default_rng(0)
    for example in corpus.part("train"):
        photo = Image.fromarray(corpus.pixels([example])[0])
        moved = backgrounds.move(photo, example, rng)
        if example.source == "lab":
            assert 0.05 < (np.asarray(moved) == GRASS).all(2).mean() < 0.9
        else:
            assert moved is photo


def test_zooming_out_keeps_the_whole_leaf_and_adds_only_healthy_ones(tmp_path):
    examples = []
    for seed in range(6):
        for label, colour in (("healthy", GRASS), ("rust", RUST), ("scab", (0, 0, 99))):
            path = drawn.save(
                Image.new("RGB", (99 + seed, 99), colour), tmp_path / f"{label}{seed}.png"
            )
            examples.append(Example(path, label, "train" if seed else "val"))
    write_csv_list(tmp_path / "list.csv", examples)
    corpus = split_corpus(TrainingData(tmp_path / "list.csv"), RECIPES["world"], 0, tmp_path / "c")
    backgrounds, rng = BackgroundSwap(corpus), np.random.default_rng(0)
    for _ in range(20):
        pixels = np.asarray(
            backgrounds.zoom_out(Image.new("RGB", (126, 126), RUST), examples[1], rng)
        )
        own, healthy = ((pixels == colour).all(2).mean() for colour in (RUST, GRASS))
        assert (0.24 < own < 0.5, own + healthy) == (True, 1)
