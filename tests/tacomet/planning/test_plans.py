import json
import math
from decimal import Decimal
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.power import TTestPower
from statsmodels.stats.proportion import power_proportions_2indep

from tacomet.errors import InputError
from tacomet.planning import telling
from tacomet.planning.options import PlanOptions
from tacomet.planning.plans import Prices, plan_for
from tacomet.planning.voting import Voters

A_CENT_AN_ANSWER = Prices("USD", lambda items, answers: Decimal(items * answers) / 100)
# One answer an item and one row a head, from a crowd whose members are all alike.
PLAIN = {"rows": 1, "taste": 0, "answers": "1", "stated_for": 1, "per_annotator": 1, "bias": 0}


def plan(pilot=None, **given):
    return plan_for(PlanOptions.checked(given), A_CENT_AN_ANSWER, pilot)


@pytest.mark.parametrize(("answers", "systems", "alike"), [(1, 2, 0), (4, 2, 0.5), (3, 4, 0.8)])
def test_a_mean_needs_what_statsmodels_says(answers, systems, alike):
    stated = {"spread": 2, "agreement": 0.4, "system_correlation": alike, "systems": systems}
    found = plan(figure="mean", difference=0.2, **PLAIN | stated | {"answers": str(answers)})
    sd = 2 * math.sqrt(2 * (0.4 * (1 - alike) + 0.6 / answers))
    expected = TTestPower().solve_power(0.2 / sd, alpha=0.05 / math.comb(systems, 2), power=0.8)
    assert found.best.heads == pytest.approx(expected, rel=0.015)


def test_unpaired_shares_have_the_power_that_statsmodels_says():
    stated = PLAIN | {"system_correlation": 0, "baseline": 0.767, "difference": 0.032}
    expected = power_proportions_2indep(0.032, 0.767, 1088).power
    assert plan(heads=1088, **stated).best.power == pytest.approx(expected, abs=0.01)


def test_unpaired_correlations_need_what_fishers_z_says():
    stated = PLAIN | {"system_correlation": 0, "baseline": 0.3, "difference": 0.1}
    gap = (math.atanh(0.4) - math.atanh(0.3)) / math.sqrt(2)
    expected = TTestPower().solve_power(gap, alpha=0.05 / 3, power=0.8)
    assert plan(figure="log-pearson", **stated).best.heads == pytest.approx(expected, rel=0.015)


def test_a_head_whose_rows_are_alike_is_worth_fewer_rows():
    def heads(**stated):
        usual = PLAIN | {"agreement": 0.5, "system_correlation": 0}
        return plan(figure="mean", difference=0.05, **usual | stated).best.heads

    design_effect = 1 + (5 - 1) * 0.5 * 0.6
    assert heads(rows=5, head_correlation=0.6) == pytest.approx(heads() * design_effect / 5, 0.01)
    assert heads(shared=0.5) == pytest.approx(heads() / 2, 0.01)


def test_shared_outputs_are_bought_once():
    assert plan(difference=0.03, heads=100, rows=4, shared=0.25).best.items == 700


@pytest.mark.parametrize("figure", ["valid", "spearman", "preference"])
def test_fewer_answers_show_other_figures_and_the_stated_number_shows_the_stated(figure):
    baseline = None if figure == "preference" else 0.6
    designs = plan(figure=figure, baseline=baseline, difference=0.05, answers="1,5").designs
    assert designs[5].levels == pytest.approx((baseline or 0.5, (baseline or 0.5) + 0.05), abs=1e-5)
    assert designs[1].levels[1] < designs[5].levels[1] - 0.01
    assert designs[1].difference < 0.048


@pytest.mark.parametrize("figure", ["valid", "spearman", "mean", "preference"])
def test_the_three_questions_agree(figure):
    usual = {"figure": figure, "answers": "3", "systems": 3}
    needed = plan(difference=0.06, **usual).best
    assert plan(difference=0.06, heads=needed.heads - 1, **usual).best.power < 0.8 <= needed.power
    afforded = plan(budget=needed.cost, **usual).best
    assert afforded.heads == needed.heads
    assert afforded.stated_difference == pytest.approx(0.06, rel=0.005)


def test_the_cheapest_design_has_the_heads_and_more_than_one_answer():
    free = plan(difference=0.05)
    limited = plan(difference=0.05, most_heads=free.designs[5].heads)
    assert (free.best.answers_per_item, limited.best.answers_per_item) == (3, 5)
    assert [row[1].endswith("†") for row in telling.table(limited).rows] == [1, 1, 0, 0]
    assert "None of these" in telling.headline(plan(difference=0.05, most_heads=20))


def test_more_heads_cannot_make_up_for_a_small_panel():
    found = plan(difference=0.03, annotators=4, taste=0.02, answers="3,5")
    assert "tastes keep the power" in found.designs[3]
    assert "only 4 annotators" in found.designs[5]
    assert plan(difference=0.03, annotators=4, taste=0, answers="3").best


def test_the_adaptive_saving_is_that_of_stopping_at_a_certain_majority():
    yes, expected = 0.8413447, 0  # a merit of one standard deviation of the noise
    for votes in product((0, 1), repeat=5):
        asked = next(n for n in range(3, 6) if max(sum(votes[:n]), n - sum(votes[:n])) == 3)
        expected += asked * np.prod([yes if vote else 1 - yes for vote in votes])
    assert Voters(1, 0, ties=0).asked_until_certain(5) == pytest.approx(expected)
    designs = plan(difference=0.03).designs
    assert designs[1].adaptive_cost is None
    assert 0.6 < designs[5].adaptive_cost / designs[5].cost < 0.825
    assert plan(figure="mean", difference=0.1).designs[5].adaptive_cost is None


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"difference": None}, "difference: give the difference"),
        ({"heads": 50, "budget": "10"}, "budget: .* not both"),
        ({"baseline": 76.7}, "baseline: valid can only be from"),
        ({"baseline": 0.99}, "difference: it can be at most 0.009"),
        ({"difference": 0.2, "shared": 0.9}, "90% of the rows are shared"),
        ({"figure": "spearman", "baseline": 0.9, "agreement": 0.2}, "agree at only 0.20"),
        ({"answers": "2,3"}, "answers: .* odd number"),
        ({"answers": "3.5"}, "answers: give up to"),
        ({"ties": 0.2}, "ties: this has no bearing on valid"),
        ({"between": "A,B"}, "between: this needs a pilot"),
    ],
)
def test_what_cannot_be_is_refused(stated, message):
    with pytest.raises(InputError, match=message):
        plan(**{"difference": 0.03} | stated)


@settings(max_examples=40)
@given(
    st.fixed_dictionaries(
        {
            "figure": st.sampled_from(["valid", "spearman", "mean", "preference"]),
            "answers": st.sampled_from(["1", "3", "9"]),
            "agreement": st.floats(0.02, 0.95),
            "taste": st.floats(0, 0.5),
            "rows": st.floats(1, 10_000),
            "systems": st.integers(2, 50),
        }
    ),
    st.sampled_from([{"difference": 1e-9}, {"difference": 0.1}, {"heads": 20}, {"budget": "900"}]),
    st.sampled_from([{}, {"baseline": 0.002}, {"shared": 0.95}, {"ties": 0.8}, {"annotators": 3}]),
)
def test_any_settings_give_a_plan_or_a_reason(stated, asked, more):
    try:
        found = plan(**stated | asked | more)
    except InputError:
        return
    facts = json.loads(json.dumps(telling.as_json(found), allow_nan=False))
    assert len(facts["designs"]) + len(facts["impossible"]) == 1
    assert all(design["power"] > 0.799 for design in facts["designs"])
