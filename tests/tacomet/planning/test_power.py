import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.power import TTestPower

from tacomet.planning.power import FEWEST_HEADS, Variances, power_of
from tacomet.planning.scaling import size_needed


@pytest.mark.parametrize("heads", [20, 57, 800])
@pytest.mark.parametrize("effect", [0, 0.1, -0.4])
@pytest.mark.parametrize("tests", [1, 15])
def test_power_is_that_of_a_paired_t_test(heads, effect, tests):
    expected = TTestPower().power(effect, heads, 0.05 / tests)
    assert power_of(effect, Variances(heads, 1 / heads), tests) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("effect", [0.05, 0.2, 0.5])
def test_an_exact_error_needs_what_statsmodels_says(effect):
    size = size_needed(
        error=0.1, groups=100, answers=550, difference=effect, tests=3, freedom=math.inf
    )
    assert size.groups == math.ceil(TTestPower().solve_power(effect, alpha=0.05 / 3, power=0.8))
    assert size.answers == math.ceil(size.groups * 5.5)


def test_studies_sized_from_small_pilots_have_the_power_on_average():
    def mean_power(**more):
        sds = np.sqrt(stats.chi2.ppf((np.arange(60) + 0.5) / 60, 7) / 7)
        errors = sds / math.sqrt(8)
        sizes = [size_needed(error=e, groups=8, answers=8, difference=0.1, **more) for e in errors]
        return np.mean([power_of(0.1, Variances(n, 1 / n)) for n, _ in sizes])

    assert mean_power() == pytest.approx(0.8, abs=0.005)
    assert mean_power(freedom=math.inf) < 0.75


@pytest.mark.parametrize(
    "change", [{"error": 0}, {"error": math.nan}, {"difference": 0}, {"difference": 1e-6}]
)
def test_no_size_is_given_where_none_would_do(change):
    usual = {"error": 0.02, "groups": 200, "answers": 1000, "difference": 0.03}
    assert size_needed(**usual | change) is None


@given(st.floats(1e-3, 1e3), st.floats(1.01, 3), st.integers(2, 5000), st.integers(1, 500))
def test_a_larger_difference_never_needs_more(difference, times, groups, tests):
    small, large = (
        size_needed(error=0.01, groups=groups, answers=groups, difference=d, tests=tests)
        for d in (difference, difference * times)
    )
    assert small is None or FEWEST_HEADS <= large.groups <= small.groups
