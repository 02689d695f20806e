"""The connected regions of a mask."""

import numpy as np
from numpy.typing import NDArray

from leafsight.support.disjoint_sets import DisjointSets


def regions_of(mask: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each pixel's region, from 1 and 0 outside, and the regions' areas, with 0 for the outside.

    Pixels join along their sides. Only the runs of each row are merged, which are few.
    """
    starts = mask.copy()
    starts[:, 1:] &= ~mask[:, :-1]
    runs = starts.cumsum().reshape(mask.shape) * mask
    touching = mask[1:] & mask[:-1] & (starts[1:] | starts[:-1])
    sets = DisjointSets()
    for above, below in zip(runs[:-1][touching].tolist(), runs[1:][touching].tolist(), strict=True):
        sets.merge(above, below)
    numbers: dict[object, int] = {}
    of_run = [numbers.setdefault(sets.root(run), len(numbers)) for run in range(runs.max() + 1)]
    regions = np.array(of_run)[runs]
    return regions, np.bincount(regions[mask], minlength=len(numbers))
