"""95% confidence intervals."""

import math
import statistics
from collections.abc import Sequence
from typing import TypeAlias

Interval: TypeAlias = tuple[float, float]
Z_95 = 1.959964
_T_95 = (12.706, 4.303, 3.182, 2.776, 2.571)  # Student's, from one degree of freedom.


def wilson_interval(hits: float, total: int) -> Interval:
    """Of a share. It stays honest near 0 and 1."""
    centre = (hits + Z_95**2 / 2) / (total + Z_95**2)
    radius = Z_95 * math.sqrt(hits * (total - hits) / total + Z_95**2 / 4) / (total + Z_95**2)
    return min(max(centre - radius, 0), hits / total), max(min(centre + radius, 1), hits / total)


def difference_interval(hits: int, total: int, other_hits: int, other_total: int) -> Interval:
    """Of the first share less the other, by Newcombe's (1998) method 10."""
    share, other = hits / total, other_hits / other_total
    low, high = wilson_interval(hits, total)
    other_low, other_high = wilson_interval(other_hits, other_total)
    return (
        share - other - math.hypot(share - low, other_high - other),
        share - other + math.hypot(high - share, other - other_low),
    )


def mean_interval(values: Sequence[float]) -> Interval | None:
    """By Student's t. One value has none."""
    if (freedom := len(values) - 1) < 1:
        return None
    z = Z_95  # The Cornish-Fisher series is within 0.2% from six degrees on.
    series = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    series += (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * freedom**3)
    t = _T_95[freedom - 1] if freedom <= len(_T_95) else series
    mean, radius = statistics.fmean(values), t * statistics.stdev(values) / len(values) ** 0.5
    return mean - radius, mean + radius
