"""The planner's costs, held against the quotes of real studies on a practice server."""

from decimal import Decimal

import pytest

from annotation.campaigns import amending
from experiments.planning.pricing import prices_for
from tacomet.money import as_decimal
from tacomet.planning.options import PlanOptions
from tests.support.venue import hosted

pytestmark = pytest.mark.django_db(transaction=True)


@hosted
@pytest.mark.parametrize(("task", "figure"), [("validity", "valid"), ("interval", "spearman")])
def test_a_plan_costs_what_the_study_is_quoted(venue, task, figure):
    for answers in (3, 11):  # MTurk's fee doubles at ten
        study = venue.draft(items=140, answers=answers, task=task, name=f"of {answers}")
        quoted = venue.propose(study, items_per_task=None).quote
        account = {"currency": quoted.account.currency, "fee": float(quoted.account.fee_rate)}
        given = {"channel": venue.channel} | (account if venue.channel == "prolific" else {})
        prices = prices_for(PlanOptions(heads=20, **given), figure, None)
        assert prices.cost(140, answers) == as_decimal(quoted.total)


def test_a_pilot_lends_its_pace_and_its_terms(venue):
    study = venue.launch(venue.draft(items=30, answers=2), pilot=3, hourly="15")
    venue.fill(seconds=240)
    venue.sync()
    rest = amending.propose_rest(study).quote
    prices = prices_for(PlanOptions(heads=20), "spearman", study)
    # Prolific's calculator may round a fee down, where a plan rounds it up.
    assert 0 <= prices.cost(27, 2) - as_decimal(rest.total) <= as_decimal(rest.tasks)
    assert "the pilot's" in prices.description
    hurried = prices_for(PlanOptions(heads=20, seconds_per_item=1), "spearman", study)
    assert hurried.cost(27, 2) < prices.cost(27, 2) * Decimal("0.9")
