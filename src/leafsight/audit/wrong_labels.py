"""Labels that the rest of the data speaks against."""

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from leafsight.audit.findings import DoubtfulLabel
from leafsight.audit.out_of_fold import at_most_per_class, predict
from leafsight.datasets.examples import Example
from leafsight.support.parallel import chunks

_DIRECTIONS = 256
_PHOTOS_FOR_DIRECTIONS = 5000
_FITTED_PER_CLASS = 1500
# The other label must be this many times as likely as the given one.
_ODDS = 3.0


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
