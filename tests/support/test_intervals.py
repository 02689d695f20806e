import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from leafsight.support.intervals import difference_interval, mean_interval


def test_a_difference_is_as_in_newcombes_own_table():
    assert difference_interval(56, 70, 48, 80) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert difference_interval(5, 56, 0, 29) == pytest.approx((-0.0381, 0.1926), abs=1e-4)


@given(st.lists(st.integers(0, 100), min_size=2, max_size=40, unique=True))
def test_a_mean_has_students_interval(values):
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values) == pytest.approx((low, high), abs=0.001 * (high - low))
