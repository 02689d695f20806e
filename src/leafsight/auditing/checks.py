"""Every check, run on one set of labelled photos. Nothing is written."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from itertools import compress
from typing import TypeVar

import numpy as np

from leafsight.auditing.findings import Findings
from leafsight.auditing.label_checks import check_background, doubtful_labels, judgeable
from leafsight.auditing.measurements import Measurements, measure_photos
from leafsight.datasets.copies import originals
from leafsight.datasets.examples import NO_LABEL, Example
from leafsight.datasets.reading import one_spelling_each
from leafsight.datasets.splits import deal_folds, inseparable
from leafsight.support.iteration import grouped
from leafsight.taxonomy.labels import label_key
from leafsight.training.starting_weights import STARTING_MODEL, StoredModel

Item = TypeVar("Item")

TINY_SIDE = 96
# With fewer, the usual split leaves under five photos to score the class on.
FEWEST_TO_TRUST = 30
_DARK = 0.2
_BLURRED = 0.012
_BLURRED_SHARE_OF_MEDIAN = 0.2


def audit(as_typed: list[Example]) -> Findings:
    examples = one_spelling_each(as_typed)
    measured = measure_photos(
        list(dict.fromkeys(e.path for e in examples)), StoredModel(STARTING_MODEL).network()
    )
    readable = [example for example in examples if example.path in measured.rows]
    original = originals(measured.ids, lambda path: measured.thumbnails[measured.rows[path]])
    copies = _repeated(readable, lambda example: original[example.path])
    labelled = [example for example in readable if example.label != NO_LABEL]
    classes = Counter(example.label for example in examples if example.label != NO_LABEL)
    independent = Counter(unit[0].label for unit in inseparable(labelled, original))
    folds = deal_folds(labelled, original)
    large = judgeable([example.label for example in labelled], folds)
    judged, folds = list(compress(labelled, large)), folds[large]
    rows = np.array([measured.rows[example.path] for example in judged], np.intp)
    return Findings(
        photos=len(examples),
        class_counts=dict(sorted(classes.items())),
        unlabelled=len(examples) - classes.total(),
        classes_too_small_to_trust=sorted(c for c in classes if independent[c] < FEWEST_TO_TRUST),
        similar_class_names=_repeated(sorted({e.label for e in as_typed}), label_key),
        duplicates=_paths(copies),
        duplicates_across_splits=_paths(c for c in copies if len({e.split for e in c}) > 1),
        duplicates_with_different_labels=_paths(
            c for c in copies if len({e.label for e in c} - {NO_LABEL}) > 1
        ),
        unreadable=list(map(str, measured.unreadable)),
        unreadable_reasons={str(path): reason for path, reason in measured.unreadable.items()},
        **_poor_photos(measured),
        background=check_background(judged, measured.thumbnails, rows, folds) if judged else None,
        doubtful_labels=doubtful_labels(judged, measured.features[rows], folds) if judged else [],
        classes_too_small_to_check=sorted(classes.keys() - {e.label for e in judged}),
    )


def _poor_photos(measured: Measurements) -> dict[str, list[str]]:
    """Each photo under its first fault only: a tiny or dark one is soft as well."""
    count = len(measured.rows)
    tiny = measured.shorter_sides[:count] < TINY_SIDE
    dark = ~tiny & (measured.brightness[:count] < _DARK)
    sharpness = measured.sharpness[:count]
    usual = float(np.median(sharpness)) if count else 0.0
    blurred = ~tiny & ~dark & (sharpness < max(_BLURRED, _BLURRED_SHARE_OF_MEDIAN * usual))
    flags = {"tiny": tiny, "dark": dark, "blurred": blurred}
    return {name: list(map(str, compress(measured.rows, flag))) for name, flag in flags.items()}


def _repeated(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    return [group for group in grouped(items, key).values() if len(group) > 1]


def _paths(groups: Iterable[list[Example]]) -> list[list[str]]:
    return [[str(example.path) for example in group] for group in groups]
