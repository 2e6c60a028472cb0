from decimal import Decimal

import pytest
from django.db import transaction
from django.test import Client

from annotation import exclusions, lifecycle
from annotation.campaigns import amending, bonuses, launching, reconciling, wages
from annotation.campaigns.selectors import ledger_table
from annotation.campaigns.syncing import sync
from annotation.erasure import erase
from annotation.models import Bonus, Campaign, Person
from annotation.selectors import answers_table, describe, status_of
from tacomet.errors import InputError, TacometError
from tests.support.venue import at_once, hosted, mturk, prolific
from tests.support.visitor import Visitor

pytestmark = pytest.mark.django_db


def test_the_quote_is_what_a_smooth_study_costs(venue):
    draft = venue.draft(items=6, answers=2)
    quote = venue.propose(draft, hourly="15").quote
    assert (quote.items, quote.tasks, quote.hourly >= 1500) == (6, 4, True)
    study = venue.launch(draft, hourly="15", cap=str(quote.total / 100))
    assert venue.campaign.promised == quote.total
    venue.fill()
    venue.sync()
    assert status_of(study).complete
    assert venue.market.charged() == venue.campaign.paid == quote.total


@prolific
@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"cap": None}, "a live study needs one"),
        ({"cap": "1"}, "does not cover"),
        ({"cap": "1.005"}, "2 decimal places"),
        ({"cap": "$5"}, "is no amount"),
        ({"cap": "1,500"}, "could be 1500 or 1.5"),
        ({"hourly": "7.99"}, "minimum of 8.00 USD"),
        ({"reward": "0.10"}, "minimum of 8.00 USD"),
        ({"countries": "US, Narnia"}, "'Narnia' is no country"),
        ({"fluent_in": "Elvish"}, "no choice named Elvish"),
        ({"page": "self-contained"}, "needs a hosted one"),
        ({"exclude_studies": "study"}, "was not on a marketplace"),
    ],
)
def test_a_bad_launch_is_refused_and_leaves_nothing(venue, terms, cause):
    draft = venue.draft()
    with pytest.raises(InputError, match=cause):
        venue.launch(draft, **terms)
    draft.refresh_from_db()
    assert (draft.state, Campaign.objects.count(), venue.market.studies) == ("draft", 0, {})


def test_going_live_needs_a_confirmation_and_funds_and_happens_once(venue):
    proposal = venue.propose(venue.draft())
    with pytest.raises(InputError, match="must be confirmed"):
        launching.launch(proposal)
    twin = venue.propose(proposal.study)
    venue.market.balance = 10
    with pytest.raises(InputError, match="Add funds"):
        venue.launch(proposal.study)
    launching.launch(proposal, confirmed=True)
    with pytest.raises(InputError, match="already launched"):
        launching.launch(twin, confirmed=True)


@mturk
def test_a_dead_endpoint_names_the_closing_date(venue, settings):
    settings.ENDPOINTS = {("mturk", "live"): "http://127.0.0.1:9"}
    with pytest.raises(TacometError, match=r"cannot be reached.*2026-09-30"):
        venue.launch()


@pytest.mark.django_db(transaction=True)
def test_the_cap_holds_under_parallel_syncs_and_bonuses(venue):
    draft = venue.draft(items=6, answers=2)
    quote = venue.propose(draft).quote
    study = venue.launch(draft, cap=str((quote.total + 300) / 100), publish=False)
    at_once(4, lambda _: sync(study))
    venue.sync()
    assert venue.campaign.promised == quote.total
    assert venue.fill() == 4
    at_once(4, lambda _: sync(study))
    venue.sync()
    annotator = study.annotators.first()

    def give(number):
        try:
            return bonuses.give(study, annotator, 100, f"reason {number}")
        except InputError:
            return False

    assert sum(at_once(6, give)) == 2
    exclusions.exclude(study, annotator, "to need replacements")
    for _ in range(3):
        at_once(4, lambda _: sync(study))
        venue.fill()
    venue.sync()
    assert quote.total + 200 < venue.market.charged() == venue.campaign.paid <= quote.total + 300


def test_closing_frees_the_promise_but_pays_what_is_under_way(venue):
    study = venue.launch()
    task = venue.begin().answer()
    lifecycle.close(study)
    venue.sync()
    assert (venue.on_offer(), venue.campaign.promised) == ([], venue.campaign.cost)
    task.hand_in()
    venue.sync()
    campaign = venue.campaign
    assert (campaign.paid, campaign.promised, campaign.next_sync_at) == (campaign.cost, 0, None)
    assert status_of(study).answers == 3


def test_pausing_takes_the_places_off_the_marketplace_until_resumed(venue):
    study = venue.launch()
    lifecycle.pause(study)
    venue.sync()
    assert (venue.on_offer(), describe(study)["open_places"]) == ([], 0)
    lifecycle.resume(study)
    venue.sync()
    assert venue.fill() == 4


def test_a_study_stopped_on_the_marketplaces_site_is_not_restarted(venue):
    study = venue.launch()
    with venue.market.change():
        for posting in venue.on_offer():
            if venue.mode == "prolific":
                venue.market.transition(venue.market.studies[posting], "STOP")
            else:
                venue.market.expire_at(venue.market.hits[posting], 0)
    venue.sync()
    venue.sync()
    study.refresh_from_db()
    assert (study.state, venue.on_offer(), venue.campaign.promised) == ("paused", [], 0)
    lifecycle.resume(study)
    venue.sync()
    venue.fill()
    venue.sync()
    assert status_of(study).complete


@hosted
def test_made_up_ids_neither_count_nor_get_paid(venue):
    study = venue.launch()
    real = venue.begin()
    for path in real.path.replace(real.id, "MADEUP"), real.path.replace(real.person, "THIEF"):
        assert len(Visitor(Client(), path).finish()) == 4
    real.hand_in()
    venue.let_time_run_out()
    venue.sync()
    bonuses.give(study, exclusions.annotator_named(study, "thief"), 100, "by mistake")
    sync(study)
    assert (status_of(study).answers, venue.market.charged()) == (0, 0)
    assert list(Bonus.objects.values_list("state", flat=True)) == ["flagged"]
    assert not study.assignments.filter(state__in=["working", "saved"]).exists()


def test_a_top_up_reaches_the_wage_once_and_only_under_the_cap(venue):
    study = venue.launch(cap="20")
    tasks = [venue.begin().do(seconds=seconds) for seconds in (300, 400, 2000)]
    venue.sync()
    assert wages.real_hourly(study) == venue.campaign.reward * 9
    with pytest.raises(InputError, match="left under the cap"):
        wages.top_up(study, 9000)
    assert not Bonus.objects.exists()
    assert len(wages.top_up(study, 1800).amounts) == 3
    assert wages.top_up(study, 1800).amounts == {}
    venue.sync()
    venue.sync()
    assert wages.real_hourly(study) == 1800
    assert [task.bonuses_there for task in tasks] == [[200 - venue.campaign.reward]] * 3


def test_a_pilot_sets_the_time_and_reward_of_the_rest(venue):
    study = venue.launch(venue.draft(items=9, answers=2), pilot=3, cap="4")
    assert venue.fill(seconds=240) == 2
    venue.sync()
    assert (venue.on_offer(), status_of(study).complete_items) == ([], 3)
    sequel = amending.propose_rest(study)
    assert (sequel.quote.seconds, sequel.quote.items, sequel.quote.reward) == (240, 6, 80)
    with pytest.raises(InputError, match="does not cover"):
        amending.launch_rest(sequel, None, confirmed=True)
    amending.launch_rest(sequel, Decimal(10), confirmed=True)
    venue.sync()
    assert venue.fill() == 4
    venue.sync()
    assert status_of(study).complete
    rewards = venue.campaign.ledger.filter(kind="reward").values_list("amount", flat=True)
    assert list(rewards)[2:] == [80] * 4
    assert "now pays 0.80 USD" in study.events.filter(kind="amendment").get().text


@hosted
def test_reconciling_lists_what_was_paid_behind_our_back(venue):
    study = venue.launch(manual_approval=True)
    task = venue.begin().do()
    venue.sync()
    venue.market.auto_approve(task.id)
    [reward, fee] = reconciling.reconcile(study)["differences"]
    assert (reward["ours"], reward["theirs"], fee["what"]) == (0, venue.campaign.reward, "Fees")
    venue.sync()
    result = reconciling.reconcile(study)
    assert (result["differences"], result["totals"][-1]["theirs"]) == ([], venue.market.charged())


@hosted
def test_a_bonus_is_not_paid_again_by_a_database_from_before_it(venue):
    study = venue.launch()
    task = venue.begin().do()
    venue.sync()
    bonuses.give(study, task.row.annotator, 150, "Thank you")
    with transaction.atomic():
        venue.sync()
        transaction.set_rollback(True)
    venue.sync()
    assert (task.bonuses_there, Bonus.objects.get().state) == ([150], "flagged")
    bonuses.settle(study, Bonus.objects.get().pk, "paid")
    assert venue.campaign.paid == venue.market.charged()


@mturk
def test_a_hit_that_was_made_over_a_day_ago_is_found_and_not_made_again(venue):
    study = venue.launch(venue.draft(items=3), publish=False)
    venue.server.faults.next("CreateHITWithHITType", "drop", times=5)
    assert sync(study)
    venue.market.advance(25 * 3600)
    venue.sync()
    assert len(venue.on_offer()) == len(venue.market.hits) == 1


@hosted
def test_a_reply_that_never_comes_is_looked_up(venue, monkeypatch):
    for module in "prolific_api", "mturk_api":
        monkeypatch.setattr(f"annotation.channels.{module}.TIMEOUT_SECONDS", 1)
    study = venue.launch(venue.draft(items=3), publish=False)
    for operation in "POST studies/", "CreateHITWithHITType":
        venue.server.faults.next(operation, "hang")
    sync(study)
    venue.sync()
    assert len(venue.market.studies if venue.mode == "prolific" else venue.market.hits) == 1
    assert venue.fill() == 2


@prolific
def test_the_ledger_only_grows_and_the_cap_never_falls_below_it(venue):
    study = venue.launch()
    entries = venue.campaign.ledger
    for change in entries.first().save, entries.first().delete, entries.all().delete:
        with pytest.raises(TypeError, match="append-only"):
            change()
    with pytest.raises(InputError, match="promised already"):
        amending.change_cap(study, Decimal("0.50"))


def test_exports_name_nobody_and_an_id_can_be_erased_once_paid(venue):
    study = venue.launch(manual_approval=True)
    task = venue.begin("REALWORKERID").do()
    venue.sync()
    annotator = task.row.annotator
    with pytest.raises(InputError, match="owed money"):
        erase(study, annotator.pseudonym)
    venue.market.auto_approve(task.id)
    venue.sync()

    def exported(**how):
        return str([*answers_table(study, **how), *ledger_table(venue.campaign, **how)])

    assert annotator.pseudonym in exported()
    assert "REALWORKERID" not in exported()
    assert task.id not in exported()
    assert "REALWORKERID" in exported(platform_ids=True)
    if venue.mode == "self-contained":
        with pytest.raises(InputError, match="could answer the same items"):
            erase(study, annotator.pseudonym)
    lifecycle.close(study)
    erase(study, annotator.pseudonym)
    venue.sync(thorough=True)
    assert (Person.objects.count(), status_of(study).answers) == (0, 3)


@pytest.mark.parametrize("venue", ["prolific", "self-contained"], indirect=True)
def test_a_routine_sync_costs_no_more_in_a_larger_study(venue):
    venue.server.on_exchange = None
    calls = []
    for items in (60, 180):
        venue.launch(venue.draft(items=items, answers=1, name=f"s{items}"))
        for _ in range(items // 30):
            venue.begin().do()
        venue.sync(thorough=True)
        venue.sync()
        venue.server.calls.clear()
        venue.sync()
        calls.append(venue.server.calls.total())
    assert 0 < calls[0] == calls[1] <= 16
