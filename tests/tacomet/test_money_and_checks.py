from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacomet.errors import InputError
from tacomet.gold import passes, read_gold
from tacomet.money import as_decimal, cents, fee_on, hourly_pay, money, pay_for
from tacomet.stats.flags import Work, agreement_flags, conduct_flags, grounds_to_exclude
from tacomet.terms import typed_amount
from tests.support.samples import preset, table

INTERVAL, VALIDITY = preset("interval"), preset("validity")
RANGE = ("head", "relation", "tail", "low", "high")


@given(st.integers(1, 10**8))
def test_an_amount_reads_back_exactly_however_it_is_written(amount):
    plain = str(as_decimal(amount))
    for text in plain, plain.replace(".", ","), money(amount):
        assert cents(typed_amount(text)) == amount


@given(st.integers(1, 10**4), st.integers(1, 10**5))
def test_rounding_never_underpays_or_sets_too_little_aside(seconds, hourly):
    pay = pay_for(seconds, hourly)
    assert hourly_pay(pay - 1, seconds) < hourly <= hourly_pay(pay, seconds)
    assert 0 <= 5 * fee_on(pay, Decimal("0.2")) - pay < 5


def test_gold_is_a_wide_range_or_a_choice():
    [check] = read_gold(
        table([("X runs", "XNEED", "X wakes", "1 min", "3 hours")], RANGE), INTERVAL
    )
    assert [passes(check.expected, s) for s in (59, 60, 10_800, 10_801)] == [
        False,
        True,
        True,
        False,
    ]
    [check] = read_gold(table([("a", "xNeed", "b", "No")], (*RANGE[:3], "answer")), VALIDITY)
    assert (passes(check.expected, "invalid"), passes(check.expected, "valid")) == (True, False)


@pytest.mark.parametrize(
    ("low", "high", "cause"),
    [("1 hour", "2 hours", "too narrow"), ("1 day", "1 hour", "is longer"), ("5", "500", "row 2")],
)
def test_unfair_gold_is_refused(low, high, cause):
    with pytest.raises(InputError, match=cause):
        read_gold(table([("a", "xNeed", "b", low, high)], RANGE), INTERVAL)


def test_the_models_interval_cannot_serve_as_gold():
    with pytest.raises(InputError, match="no low or high column"):
        read_gold(table([("a", "xNeed", "1 hour", "b")]), INTERVAL)


@pytest.mark.parametrize(
    ("task", "work", "names"),
    [
        (INTERVAL, Work(["1 days"] * 9 + ["2 days"]), ["one-key"]),
        (INTERVAL, Work(["1 days"] * 9), []),
        (VALIDITY, Work(["valid"] * 25), ["one-key"]),
        (VALIDITY, Work(["valid"] * 40 + ["invalid"]), []),
        (INTERVAL, Work(seconds=[1, 1, 600]), ["speed"]),
        (VALIDITY, Work(seconds=[1, 1, 0.1]), []),
        (VALIDITY, Work(checks=[False, True]), ["checks"]),
        (VALIDITY, Work(checks=[False, True, True]), []),
        (VALIDITY, Work(["valid"], reported=3), ["skipping"]),
    ],
)
def test_conduct_flags(task, work, names):
    assert [flag.name for flag in conduct_flags(task.questions, work)] == names


def test_one_slip_or_one_flag_excludes_nobody():
    slip, twice = Work(checks=[False]), Work(checks=[False, False, True])
    quick, mindless = Work(seconds=[0.5]), Work(["invalid"] * 25, seconds=[0.5])
    asked = VALIDITY.questions
    verdicts = [bool(grounds_to_exclude(asked, w)) for w in (slip, twice, quick, mindless)]
    assert verdicts == [False, True, False, True]


@given(st.lists(st.floats(1, 1e7), min_size=10, max_size=20), st.floats(1 / 29, 29))
def test_answering_near_the_others_is_never_flagged_and_far_from_them_always(centres, factor):
    [asked] = INTERVAL.questions
    assert not agreement_flags(asked, [(c * factor, [c / 2, c, c * 900]) for c in centres])
    assert agreement_flags(asked, [(c * 31, [c / 2, c, c * 900]) for c in centres])
