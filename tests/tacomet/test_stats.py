import math
import statistics

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tacomet.quadruples import make_quadruple
from tacomet.stats.automatic import copies_head, score_rows, summarise, values_of
from tacomet.stats.correlation import correlate
from tacomet.stats.labels import majority_label


def ranks(values):
    return [sum(v < x for v in values) + (values.count(x) + 1) / 2 for x in values]


@given(st.lists(st.tuples(st.integers(1, 10**7), st.integers(1, 50)), min_size=3, max_size=30))
def test_correlations_agree_with_the_standard_library(pairs):
    x, y = (list(side) for side in zip(*pairs, strict=True))
    assume(len(set(x)) > 1 and len(set(y)) > 1)
    logs = [[math.log(value) for value in side] for side in (x, y)]
    expected = [statistics.correlation(*sides) for sides in ((x, y), (ranks(x), ranks(y)), logs)]
    found = [figure.value for figure in vars(correlate(x, y)).values()]
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("x", "y", "reason"),
    [([1, 2], [1, 2], "fewer than 3"), ([1, 2, 3], [5, 5, 5], "every perceived interval")],
)
def test_an_undefined_correlation_is_none_with_a_reason(x, y, reason):
    figure = correlate(x, y).spearman
    assert figure.value is None
    assert reason in figure.reason


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=9))
def test_a_majority_is_the_one_mode(answers):
    modes = statistics.multimode(answers)
    assert majority_label(answers) == (modes[0] if len(modes) == 1 else None)


def test_gen_ref_and_inner_worked_by_hand():
    cells = [
        ("h", "xNeed", "1 second", "a"),
        ("h", "xNeed", "1 hour", "a"),
        ("h", "xNeed", "60 minutes", "b"),  # the same interval as the row above: no pair
        ("h", "xNeed", "1 day", ""),
        ("h", "xEffect", "1 second", "c"),
        ("h", "xEffect", "1 day", "d"),
        ("alone", "xEffect", "1 day", "r"),
    ]
    rows = [make_quadruple(*row) for row in cells]
    scores = score_rows(rows, ["r"] * 7, lambda pairs: [0.5] * len(pairs))
    result = summarise(rows, scores)
    assert result.gen_ref.value == pytest.approx((5 * 0.5 + 0 + 1) / 7)
    assert (result.inner.value, result.inner.sd, result.inner.n) == (0.625, 0.125, 2)
    assert result.identical_pairs.value == pytest.approx(1 / 3)
    assert not values_of(rows, scores, [False] * 6 + [True])["inner"].values


def test_copying_the_head_ignores_case_and_a_full_stop():
    assert copies_head(make_quadruple("X runs", "xNeed", "", "x runs."))
    assert not copies_head(make_quadruple("X runs", "xNeed", "", "X runs home"))
