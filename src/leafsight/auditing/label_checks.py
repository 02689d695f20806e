"""The checks that fit a classifier: doubtful labels, and backgrounds that give the class away.

Each photo is predicted by a classifier that saw neither it, its copies nor its group.
"""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from leafsight.auditing.findings import BackgroundCheck, DoubtfulLabel
from leafsight.datasets.examples import Example
from leafsight.datasets.splits import FOLDS
from leafsight.photos.decoding import Pixels
from leafsight.support.intervals import wilson_interval
from leafsight.support.iteration import chunks

_DIRECTIONS = 256
_PHOTOS_FOR_DIRECTIONS = 5000
_FITTED_PER_CLASS = 1500
# The other label must be this many times as likely as the given one.
_ODDS = 3.0
_RIM = 2  # In thumbnail pixels: 4% of the side.
_PHOTOS = 4000
# The share of the way from chance to certainty at which it matters.
_TELLING_GAIN = 0.15


def doubtful_labels(
    examples: list[Example], features: NDArray[np.float16], folds: NDArray[np.int64]
) -> list[DoubtfulLabel]:
    """Most doubtful first: by how much likelier the likeliest label is than the given one."""
    labels, targets = np.unique([example.label for example in examples], return_inverse=True)
    # A strong penalty keeps it from learning the wrong labels, but must not drown a few photos.
    classifier = LogisticRegression(
        C=max(0.002, 1 / len(examples)), class_weight="balanced", max_iter=200
    )
    fit_on = at_most_per_class(targets, folds, _FITTED_PER_CLASS)
    probabilities = predict(classifier, _reduced(features), targets, folds, fit_on)
    given, best = probabilities[np.arange(len(targets)), targets], probabilities.max(1)
    return [
        DoubtfulLabel(
            path=str(examples[row].path),
            label=examples[row].label,
            probability=round(float(given[row]), 4),
            suggested=str(labels[probabilities[row].argmax()]),
            suggested_probability=round(float(best[row]), 4),
        )
        for row in np.argsort(given / best, kind="stable")
        if best[row] > _ODDS * given[row]
    ]


def _reduced(features: NDArray[np.float16]) -> NDArray[np.float32]:
    """The widest directions, half whitened: a lesion moves the features less than a backdrop."""
    sample = features[:: len(features) // _PHOTOS_FOR_DIRECTIONS + 1].astype(np.float32)
    with np.errstate(invalid="ignore"):  # Photos that are all alike have no variance to share out.
        pca = PCA(min(_DIRECTIONS, *sample.shape), random_state=0).fit(sample)
    parts = chunks(range(len(features)), _PHOTOS_FOR_DIRECTIONS)
    reduced = np.concatenate([pca.transform(features[rows].astype(np.float32)) for rows in parts])
    reduced /= np.sqrt(reduced.std(0) + 1e-6)
    return np.asarray(reduced * 2 / (reduced.std() + 1e-6), np.float32)


def check_background(
    examples: list[Example], thumbnails: Pixels, rows: NDArray[np.intp], folds: NDArray[np.int64]
) -> BackgroundCheck:
    labels, targets = np.unique([example.label for example in examples], return_inverse=True)
    chosen = at_most_per_class(targets, folds, max(_PHOTOS // len(labels), FOLDS))
    targets, small = targets[chosen], thumbnails[rows[chosen]]
    forest = ExtraTreesClassifier(60, min_samples_leaf=2, class_weight="balanced", random_state=0)
    everything = np.ones(len(targets), bool)
    predicted = predict(forest, _rim_features(small), targets, folds[chosen], everything).argmax(1)
    accuracy, chance = float(balanced_accuracy_score(targets, predicted)), 1 / len(labels)
    # A mean over classes is only as sure as the harmonic mean of their sizes.
    photos = round(len(labels) ** 2 / (1 / np.bincount(targets)).sum())
    least = wilson_interval(accuracy * photos, photos)[0]
    return BackgroundCheck(
        accuracy=round(accuracy, 4),
        chance=round(chance, 4),
        predicts_class=least > chance and accuracy > chance + _TELLING_GAIN * (1 - chance),
    )


def _rim_features(small: Pixels) -> NDArray[np.float32]:
    turned = small.swapaxes(1, 2)
    sides = (small[:, :_RIM], small[:, -_RIM:], turned[:, :_RIM], turned[:, -_RIM:])
    rim = np.concatenate(sides, axis=2).reshape(len(small), -1, 3).astype(np.float32)
    channels = np.concatenate((rim, rim - np.roll(rim, 1, axis=2)), axis=2)
    texture = np.abs(np.diff(channels, axis=1)).mean(1)
    spread = np.quantile(channels, (0.1, 0.3, 0.5, 0.7, 0.9), axis=1)
    return np.asarray(np.concatenate((*spread, texture), axis=1), np.float32)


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
