"""Whether the rim of a photo, without the leaf in its middle, gives the class away."""

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import balanced_accuracy_score

from leafsight.audit.findings import BackgroundCheck
from leafsight.audit.out_of_fold import FOLDS, at_most_per_class, predict
from leafsight.datasets.examples import Example
from leafsight.evaluation.scores import wilson_interval
from leafsight.photos.decoding import Pixels

_RIM = 2  # In thumbnail pixels: 4% of the side.
_PHOTOS = 4000
# The share of the way from chance to certainty at which it matters.
_TELLING_GAIN = 0.15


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
    least = (wilson_interval(accuracy * photos, photos) or (0, 1))[0]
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
