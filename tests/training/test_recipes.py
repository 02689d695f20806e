from collections import Counter
from dataclasses import replace
from pathlib import Path

import drawn
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from leafsight.datasets.examples import Example
from leafsight.photos.decoding import Framing
from leafsight.training.budget import TimeBudget
from leafsight.training.inputs.augmentation import AUGMENTATIONS, fog, rain
from leafsight.training.inputs.loader import balanced_rows, shuffled_batches, steps_per_epoch
from leafsight.training.optimizers import build_optimizer, learning_rate_at
from leafsight.training.recipes import RECIPES


def balanced(examples, recipe, rng):
    return [examples[row] for row in balanced_rows(examples, recipe, rng)]


def changes(recipe):
    return {change.__name__ for change, _ in AUGMENTATIONS[recipe.augmentation].transforms}


def test_the_model_lite_papers_recipe():
    recipe = RECIPES["model-lite-paper"]
    assert type(build_optimizer(torch.nn.Linear(2, 2), recipe)) is torch.optim.Adam
    assert {learning_rate_at(recipe, progress) for progress in (0, 0.5, 1)} == {0.001}
    assert (recipe.epochs, recipe.batch_size, recipe.framing) == (200, 32, Framing(224, 256))
    assert changes(recipe) == {
        *("horizontal_flip", "vertical_flip", "rotation", "affine", "colour_jitter", "rain", "fog")
    }


def test_the_resnet_papers_recipe():
    recipe = RECIPES["resnet-paper"]
    assert build_optimizer(torch.nn.Linear(2, 2), recipe).defaults["momentum"] == 0.9
    rates = [learning_rate_at(recipe, progress) for progress in (0, 0.5, 1)]
    assert rates == pytest.approx([0.001, 0.0005, 0])
    assert (recipe.epochs, recipe.batch_size, recipe.pretrained) == (100, 16, True)
    assert changes(recipe) == {"rotation", "colour_jitter", "gaussian_blur"}


@pytest.mark.parametrize("name", AUGMENTATIONS)
def test_every_change_changes_the_photo_and_follows_its_seed(name):
    photo = drawn.leaf()
    for change, _ in AUGMENTATIONS[name].transforms:
        first, again = (change(photo, np.random.default_rng(4)) for _ in range(2))
        assert (first.size, first.mode) == (photo.size, "RGB")
        assert first.tobytes() == again.tobytes() != photo.tobytes()
    assert AUGMENTATIONS[name](photo, 48, np.random.default_rng(0)).size == (48, 48)


def test_fog_flattens_contrast_and_rain_streaks_only_some_pixels():
    photo, rng = drawn.leaf(side=224), np.random.default_rng(0)
    assert np.std(fog(photo, rng)) < 0.9 * np.std(photo)
    assert 0.005 < (np.asarray(rain(photo, rng)) != np.asarray(photo)).mean() < 0.2


@given(st.integers(8, 400), st.integers(1, 4), st.sampled_from([16, 32]))
def test_an_epoch_holds_each_photo_once_in_no_batch_of_one(photos, processes, batch_size):
    steps = steps_per_epoch(photos, batch_size, processes)
    batches = [
        batch
        for rank in range(processes)
        for batch in shuffled_batches(
            range(photos), steps, np.random.default_rng(1), rank, processes
        )
    ]
    assert sorted(photo for batch in batches for photo in batch) == list(range(photos))
    assert min(map(len, batches)) >= 2


@pytest.mark.parametrize(("balance", "rare"), [(0, 100), (0.5, 250), (1, 500)])
def test_balancing_repeats_rare_classes(balance, rare):
    examples = [Example(Path(str(i)), "rare" if i < 100 else "common") for i in range(1000)]
    epoch = balanced(
        examples, replace(RECIPES["scratch"], balance=balance), np.random.default_rng(0)
    )
    assert len(epoch) == 1000
    assert sum(example.label == "rare" for example in epoch) == pytest.approx(rare, abs=12)
    assert set(examples[:100]) <= set(epoch)


def test_each_class_of_each_source_is_drawn_by_its_sources_weight():
    cells = {("lab", "a"): 800, ("lab", "b"): 100, ("field", "a"): 100}
    examples = [
        Example(Path(f"{cell}{i}"), cell[1], source=cell[0])
        for cell, count in cells.items()
        for i in range(count)
    ]
    recipe = replace(RECIPES["world"], balance=1, source_weights={"field": 9})
    drawn = Counter(
        (e.source, e.label) for e in balanced(examples, recipe, np.random.default_rng(0))
    )
    assert [drawn[cell] for cell in cells] == pytest.approx([91, 91, 818], abs=20)


def test_a_time_budget_leaves_room_for_the_export():
    class Ticks:
        now = 20.0

        def seconds(self):
            return self.now

        def export_seconds(self):
            return 10 if self.now < 100 else 32  # The machine gets busy on the way.

    clock = Ticks()
    budget = TimeBudget(5, clock, resumed=False, closing_photos=1000)
    while budget.progress < 1:
        clock.now += 1
        budget.spend(20)
    assert clock.now == pytest.approx(300 - 32 - 20, abs=2)
