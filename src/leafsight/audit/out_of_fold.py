"""Predictions for each photo from a classifier that saw neither it, its copies nor its group."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from leafsight.datasets.examples import Example
from leafsight.datasets.splits import inseparable

FOLDS = 5


def deal_folds(examples: list[Example], originals: Mapping[Path, bytes]) -> NDArray[np.int64]:
    dealt: Counter[str] = Counter()
    fold_of: dict[Example, int] = {}
    for unit in inseparable(examples, originals):
        fold_of |= dict.fromkeys(unit, dealt[unit[0].label] % FOLDS)
        dealt[unit[0].label] += 1
    return np.array([fold_of[example] for example in examples], np.int64)


def judgeable(labels: Sequence[str], folds: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The photos of classes that reach every fold, if two or more classes do."""
    reached = Counter(label for label, _ in set(zip(labels, folds.tolist(), strict=True)))
    whole = {label for label, count in reached.items() if count == FOLDS}
    return np.array([len(whole) > 1 and label in whole for label in labels], bool)


def predict(
    classifier: Any,
    features: NDArray[np.float32],
    targets: NDArray[np.intp],
    folds: NDArray[np.int64],
    fit_on: NDArray[np.bool_],
) -> NDArray[np.float32]:
    """Class probabilities. Unlike `cross_val_predict`, it also scores photos that it never fits."""
    probabilities = np.zeros((len(targets), targets.max() + 1), np.float32)
    for fold in range(FOLDS):
        training, held = fit_on & (folds != fold), np.flatnonzero(folds == fold)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            fitted = clone(classifier).fit(features[training], targets[training])
        probabilities[held[:, None], fitted.classes_] = fitted.predict_proba(features[held])
    return probabilities


def at_most_per_class(targets: NDArray[np.intp], folds: NDArray[np.int64], most: int) -> Any:
    """A seeded choice of photos to fit on, so that fitting takes no longer on a larger set."""
    taken: Counter[tuple[int, int]] = Counter()
    chosen = np.zeros(len(targets), bool)
    for row in np.random.default_rng(0).permutation(len(targets)):
        taken[targets[row], folds[row]] += 1
        chosen[row] = taken[targets[row], folds[row]] <= most // FOLDS
    return chosen
