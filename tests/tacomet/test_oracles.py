"""Each statistic against a library that others wrote."""

import choix
import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.api import OLS
from statsmodels.stats.inter_rater import fleiss_kappa
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.sandwich_covariance import cov_cluster_2groups

from tacomet.stats import agreement, bradley_terry
from tacomet.stats.annotator_variance import Crowd
from tacomet.stats.bootstrap import Estimate, Grouping
from tacomet.stats.confidence import Error, bounds, error_of, figure_of
from tacomet.stats.correlation import on_logs, on_ranks, on_raw, resampled
from tacomet.stats.significance import holm, p_value
from tacomet.stats.split_half import ceiling, reliability, split_half

panels = st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=6), min_size=2, max_size=25)


def coefficient(which, answers):
    items = np.repeat(np.arange(len(answers)), list(map(len, answers)))
    values = np.concatenate(answers).astype(float)
    return agreement.agreement(which, items, values, Grouping.of(range(len(answers)))).value


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@given(panels)
def test_alpha_is_krippendorffs(level, answers):
    assume(len({value for panel in answers if len(panel) > 1 for value in panel}) > 1)
    table = np.array([panel + [np.nan] * (6 - len(panel)) for panel in answers]).T
    found = coefficient(getattr(agreement, f"{level.upper()}_ALPHA"), answers)
    assert found == pytest.approx(krippendorff.alpha(table, level_of_measurement=level), abs=1e-9)


@given(st.lists(st.lists(st.integers(0, 2), min_size=4, max_size=4), min_size=2, max_size=25))
def test_kappa_is_statsmodels(answers):
    assume(len(np.unique(answers)) > 1)
    expected = fleiss_kappa([np.bincount(panel, minlength=3) for panel in answers])
    assert coefficient(agreement.FLEISS_KAPPA, answers) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("which", [agreement.NOMINAL_ALPHA, agreement.INTERVAL_ALPHA])
def test_agreement_is_undefined_when_everyone_says_one_thing(which):
    assert np.isnan(coefficient(which, [[2, 2], [2, 2, 2], [5]]))


def test_holm_is_statsmodels():  # in one call, since each of statsmodels' collects all garbage
    p_values = [*np.random.default_rng(0).random(30) ** 4, 0.004, 0.004, 0, 1]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize(
    ("axis", "oracle"),
    [
        (on_raw, stats.pearsonr),
        (on_logs, lambda x, y: stats.pearsonr(np.log(x), np.log(y))),
    ],
)
def test_each_draw_is_scipys_correlation_of_the_rows_that_were_drawn(axis, oracle):
    rng = np.random.default_rng(0)
    x = rng.choice([1, 60, 3600, 2.6e6], 90)
    y, groups = (
        (x**0.3 * rng.lognormal(2, 2, 90)).round() + 1,
        Grouping.of(rng.integers(20, size=90)),
    )
    values = resampled(axis, x, y, np.ones(90), groups).values
    for draw in (0, 1, 1500, 2000):
        rows = np.repeat(np.arange(90), groups.times_drawn[groups.codes, draw].astype(int))
        assert values[draw] == pytest.approx(oracle(x[rows], y[rows]).statistic)


def test_spearmans_draws_follow_those_that_scipy_ranks_afresh():
    rng = np.random.default_rng(0)
    x, groups = rng.integers(6, size=400).astype(float), Grouping.of(np.arange(400) // 5)
    y = (x + rng.normal(0, 2, 400) + rng.normal(size=80)[groups.codes]).round()
    found = resampled(on_ranks, x, y, np.ones(400), groups).values[:200]
    drawn = (
        np.repeat(np.arange(400), times)
        for times in groups.times_drawn[groups.codes].T.astype(int)[:200]
    )
    expected = np.array([stats.spearmanr(x[rows], y[rows]).statistic for rows in drawn])
    assert found[0] == pytest.approx(expected[0])
    assert (found - expected).std() < 0.2 * expected.std()
    assert found.std() == pytest.approx(expected.std(), rel=0.02)


@pytest.mark.parametrize("heads", [40, 3000])
def test_the_error_and_the_test_are_those_of_a_paired_t_test_on_heads(heads):
    rng = np.random.default_rng(1)
    first, second = rng.normal(size=(heads, 1)) + rng.normal(size=(2, heads, 3))
    groups = Grouping.of(np.repeat(np.arange(heads), 3))
    difference = groups.mean(first.ravel()).minus(groups.mean(second.ravel()))
    expected = stats.ttest_rel(first.mean(axis=1), second.mean(axis=1))
    error = error_of(difference)
    assert difference.value / error.size == pytest.approx(expected.statistic, rel=0.08)
    assert p_value(difference, error) == pytest.approx(expected.pvalue, abs=0.03)


def test_the_annotators_variance_is_two_way_clustering_less_one_way():
    rng = np.random.default_rng(2)
    annotators, heads = np.arange(8000) % 200, np.arange(8000) // 20
    values = rng.normal(size=200)[annotators] + rng.normal(size=400)[heads] + rng.normal(size=8000)
    both, _, over_heads = cov_cluster_2groups(OLS(values, np.ones(8000)).fit(), annotators, heads)
    found = Crowd(annotators, heads).variance((values - values.mean()) / 8000)
    assert found.size == pytest.approx((both - over_heads).item(), rel=0.02)
    assert Crowd(np.zeros(9, int), np.arange(9)).variance(np.ones(9)) is None


@pytest.mark.parametrize("hits", [0, 3, 25, 40])
def test_a_share_of_independent_rows_has_wilsons_interval(hits):
    share = hits / 40
    error = Error((share * (1 - share) / 40) ** 0.5, 1e12)
    found = bounds(Estimate(np.array([share]), 40), error, "share")
    assert found == pytest.approx(proportion_confint(hits, 40, method="wilson"), abs=1e-9)


def test_a_skewed_mean_has_nearly_scipys_bca_interval():
    values = np.random.default_rng(3).lognormal(0, 1, 150)
    expected = stats.bootstrap([values], np.mean, rng=0).confidence_interval
    figure = figure_of(Grouping.of(range(150)).mean(values), "mean", 150)
    assert figure.interval == pytest.approx(tuple(expected), rel=0.04)
    assert figure.interval.high - figure.value > 1.15 * (figure.value - figure.interval.low)


def test_few_groups_give_an_approximate_interval_or_none():
    def figure(groups):
        return figure_of(Grouping.of(range(groups)).mean(np.arange(groups) % 2.0), "share", groups)

    assert [(bool(f.interval), f.approximate) for f in map(figure, (4, 10, 30))] == [
        *((False, False), (True, True), (True, False))
    ]


def test_the_ceiling_is_what_a_perfect_system_reaches():
    rng = np.random.default_rng(4)
    truth = rng.normal(size=4000)
    answers = truth[:, None] + rng.normal(0, 2, (4000, 6))
    items, groups = np.repeat(np.arange(4000), 6), Grouping.of(range(4000))
    between = split_half(items, answers.ravel(), groups, on_raw).value
    assert reliability(between) == pytest.approx(1 / (1 + 4 / 6), abs=0.02)
    assert ceiling(between) == pytest.approx(stats.pearsonr(truth, answers.mean(1))[0], abs=0.02)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=4, max_size=4))
def test_strengths_are_choixs(results):
    pairs, wins = np.array([(0, 1), (1, 2), (0, 2), (2, 3)]), np.array(results, float)
    table = np.zeros((4, 4))
    table[pairs[:, 0], pairs[:, 1]], table[pairs[:, 1], pairs[:, 0]] = (wins + 0.5).T
    [found], slopes = bradley_terry.strengths(pairs, wins[None, :, 0], wins.sum(1)[None], 4)
    assert found == pytest.approx(choix.ilsr_pairwise_dense(table, max_iter=5000), abs=1e-5)
    assert (slopes[pairs[:, 0], range(4)] > slopes[pairs[:, 1], range(4)]).all()
    assert not bradley_terry.are_linked(pairs[[0, 3]], 4)
