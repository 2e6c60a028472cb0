"""Awkward timing, and what a researcher or a marketplace does behind our back."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from annotation import exclusions, lifecycle, review
from annotation.campaigns import amending, bonuses, decisions, reconciling
from annotation.campaigns.contact import Contact
from annotation.campaigns.selectors import needs_attention
from annotation.campaigns.syncing import sync
from annotation.channels.prolific import Prolific
from annotation.selectors import describe, status_of
from tacomet.errors import InputError
from tests.support.venue import WHY, careful, careless, mturk, on, prolific, self_contained

pytestmark = pytest.mark.django_db


def delete(venue, hits):
    with venue.market.change():
        for hit in hits:
            venue.market.delete(venue.market.hits[hit])


def attention(study):
    study.refresh_from_db()
    return " ".join(needs_attention(describe(study)))


@on("mturk", "self-contained")
@pytest.mark.parametrize("then", ["goes on", "is killed"])
def test_a_request_to_open_that_lands_after_the_close_is_undone(venue, monkeypatch, then):
    study = venue.launch()
    lifecycle.pause(study)
    venue.sync()
    lifecycle.resume(study)
    each = Contact.each

    def overtaken(contact, call, things):
        if call.__name__ != "change":
            return each(contact, call, things)
        monkeypatch.setattr(Contact, "each", each)
        lifecycle.close(study)
        sync(study)
        outcomes = each(contact, call, things)
        if then == "is killed":
            raise InputError("nothing more is stored")
        return outcomes

    monkeypatch.setattr(Contact, "each", overtaken)
    sync(study)
    assert venue.campaign.next_sync_at
    venue.sync()
    assert venue.on_offer() == []


@mturk
def test_deleted_hits_keep_no_others_open_and_no_money_promised(venue):
    study = venue.launch(venue.draft(items=60))
    delete(venue, venue.on_offer()[:10])
    lifecycle.close(study)
    venue.sync()
    assert (venue.on_offer(), venue.campaign.promised) == ([], 0)


@self_contained
def test_a_finished_hit_that_was_deleted_is_replaced_and_shows_in_the_reconciliation(venue):
    study = venue.launch(venue.draft(items=3))
    venue.fill()
    venue.sync()
    delete(venue, venue.market.hits)
    exclusions.exclude(study, study.annotators.first(), "a test")
    venue.sync()
    venue.sync()
    assert venue.fill() == 1
    assert "no longer has the HIT" in str(reconciling.reconcile(study)["differences"])


@mturk
def test_another_accounts_keys_do_not_make_live_hits_look_deleted(venue):
    study = venue.launch()
    promised = venue.campaign.promised
    venue.market.hits.clear()
    venue.market.qualifications.clear()
    assert "not those of the account" in sync(study)[0]
    assert venue.campaign.promised == promised


@prolific
@pytest.mark.parametrize("pauses", [True, False])
def test_a_full_study_recruits_again_after_a_rejection(venue, pauses):
    venue.market.pauses_when_reopened = pauses
    study = venue.launch(venue.draft(items=3))
    venue.begin().do(seconds=1)
    venue.fill()
    venue.sync()
    decisions.reject(study, review.undecided(study), WHY)
    venue.sync()
    venue.sync()
    assert (venue.fill(), venue.campaign.postings.get().places) == (1, 2)


@prolific
def test_a_pause_on_prolifics_site_pauses_the_study_here(venue):
    study = venue.launch()
    task = venue.begin().do()
    with venue.market.change():
        venue.market.transition(venue.market.studies[task.visit.study_id], "PAUSE")
    venue.sync()
    exclusions.exclude(study, task.row.annotator, "a test")
    venue.sync()
    assert ("was paused on Prolific" in attention(study), venue.on_offer()) == (True, [])


@prolific
def test_places_added_there_beyond_the_cap_pause_the_study(venue):
    study = venue.launch(cap="4")
    with venue.market.change():
        venue.market.raise_places(venue.market.studies[venue.on_offer()[0]], 50)
    sync(study)
    assert ("has passed the cap" in attention(study), venue.on_offer()) == (True, [])


@prolific
def test_a_draft_that_costs_more_than_the_calculator_said_is_held_to_the_cap(venue, monkeypatch):
    monkeypatch.setattr(Prolific, "place_cost", lambda _, reward, places: reward + 1)
    study = venue.launch(cap="2.50", publish=False)
    assert "fees are higher than quoted" in sync(study)[0]
    assert venue.on_offer() == []
    amending.change_cap(study, Decimal(5))
    venue.sync()
    venue.fill()
    venue.sync()
    assert venue.campaign.paid == venue.market.charged() == 320


@prolific
def test_a_broken_item_is_held_instead_of_bought_again_and_again(venue):
    study = venue.launch(venue.draft(items=3, answers=3))
    for _ in range(3):
        task = venue.begin()
        while (browser := task.browser.begin()).fields:
            is_broken = browser.shown[1] == study.items.get(number=1).content["tail"]
            report = {"step": "report", "report": "broken"} if is_broken else {}
            browser.go_on(**careful(*browser.shown), **report)
        task.hand_in()
    venue.sync()
    assert ("Reported items" in attention(study), venue.on_offer()) == (True, [])
    exclusions.keep_item(study, 1)
    venue.sync()
    assert venue.fill() == 3


@self_contained
def test_a_withdrawn_item_leaves_the_fixed_tasks(venue):
    study = venue.launch(venue.draft(items=3))
    exclusions.withdraw_item(study, 1)
    venue.sync()
    tails = [tail for _, tail in venue.begin().answer().seen]
    assert (len(tails), study.items.get(number=1).content["tail"] in tails) == (3, False)


@prolific
def test_a_small_pilot_does_not_count_the_instructions_once_for_each_item(venue):
    draft = venue.draft(items=60)
    planned = venue.propose(draft, items_per_task=54).quote
    study = venue.launch(draft, pilot=5, items_per_task=54)
    venue.fill(seconds=90 + 6 * 12)
    venue.sync()
    assert amending.propose_rest(study).quote.reward == planned.reward


@mturk
def test_withdrawing_covers_every_task_and_hides_no_failed_check(venue):
    study = venue.launch()
    first, second = venue.on_offer()
    venue.begin("W", first).do()
    venue.sync()
    task = venue.begin("W", second).answer(careless)
    task.browser.post({"step": "withdraw"})
    task.hand_in()
    venue.sync()
    assert (status_of(study).answers, task.row.state) == (0, "submitted")


def test_answers_that_were_paid_for_count_once_there_is_room_again(venue):
    study = venue.launch()
    venue.fill()
    venue.sync()
    exclusions.exclude(study, annotator := study.annotators.first(), "a slip")
    venue.sync()
    exclusions.include(study, annotator)
    lifecycle.close(study)
    venue.sync()
    venue.sync()
    assert status_of(study).complete


@mturk
def test_a_stale_tab_takes_nothing_and_a_returning_worker_holds_their_items_again(venue):
    venue.launch(venue.draft(items=3, answers=1))
    early = venue.begin()
    early.give_back()
    task = venue.begin("W")
    task.browser.begin()
    early.browser.reload()
    assert task.row.state == "working"
    task.give_back()
    venue.let_time_run_out()
    venue.sync()
    assert venue.begin("W").row.state == "working"
    venue.check_books()


@prolific
def test_work_paid_by_a_bonus_is_not_approved_as_well(venue):
    study = venue.launch()
    task = venue.begin().answer()
    bonuses.give(study, task.row.annotator, venue.campaign.reward, "For your task")
    assert not review.undecided(study).exists()
    task.hand_in()
    venue.sync()
    assert review.cases(study)[0].notes == [bonuses.PAID_BY_BONUS]


@prolific
def test_someone_who_was_turned_away_cannot_be_rejected_and_their_page_still_opens(venue):
    study = venue.launch()
    task = venue.begin().hand_in()
    study.events.create(kind="turned away", subject=task.id, text="ineligible")
    venue.sync()
    with pytest.raises(InputError, match="ask them to return it"):
        decisions.reject(study, task.rows, WHY)
    with venue.market.change():
        venue.market._move(venue.market.submissions[task.id], "RETURNED")
    venue.sync()
    assert task.browser.reload().begin().status == 200


@mturk
def test_an_overturned_rejection_reaches_the_ledger(venue):
    study = venue.launch(venue.draft(items=3, answers=1))
    task = venue.begin().do(seconds=1)
    venue.sync()
    decisions.reject(study, task.rows, WHY)
    venue.sync()
    with venue.market.change():
        venue.market.decide(venue.market.assignments[task.id], "Approved", override=True)
    venue.campaign.postings.update(looked_at=timezone.now() - timedelta(hours=2))
    venue.sync()
    assert venue.campaign.paid == venue.market.charged() > 0


@mturk
def test_ten_answers_pay_the_higher_fee_and_a_small_replacement_does_not(venue):
    study = venue.launch(venue.draft(items=3, answers=10))
    for _ in range(2):
        venue.fill()
        venue.sync()
        exclusions.exclude(study, study.annotators.first(), "a test")
        venue.sync()
    assert len(set(venue.campaign.ledger.filter(kind="reward").values_list("fee"))) == 2
    assert venue.campaign.paid == venue.market.charged()
