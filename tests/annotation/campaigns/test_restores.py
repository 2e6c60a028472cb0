"""An older backup is restored, and the marketplace has moved on. Its own account is the judge."""

from collections import Counter
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db.models import F

from annotation import exclusions, lifecycle, review
from annotation.campaigns import amending, bonuses, decisions, files, publishing, reconciling, wages
from annotation.campaigns.restored import ANSWERS_LOST
from annotation.campaigns.syncing import sync
from annotation.models import Bonus, Campaign, Study
from annotation.selectors import status_of
from config.backup.writing import back_up
from tacomet.errors import InputError
from tests.annotation.campaigns.test_files import exported, launched, results
from tests.support.backups import go_back_to
from tests.support.samples import made_up_rows, system
from tests.support.venue import WHY, hosted, mturk, on, prolific, self_contained

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def file(tmp_path, server):
    server.on_exchange = None  # checking each against the specification is slow
    return tmp_path / "backup.zip"


def restore(venue, file):
    held = go_back_to(file)
    venue.study = Study.objects.get(name="study")
    return held


def half_an_hour_passes():
    Campaign.objects.update(restored_at=F("restored_at") - timedelta(minutes=31))


def catch_up(venue):
    venue.sync()
    half_an_hour_passes()
    venue.sync()


def bonuses_there(venue):
    if venue.mode == "prolific":
        every = venue.market.submissions.values()
        return Counter((s.participant_id, cents) for s in every for cents in s.bonus_payments)
    return Counter((bonus.worker_id, bonus.cents) for bonus in venue.market.bonuses)


def thank(venue, person):
    annotator = exclusions.annotator_named(venue.study, person)
    return bonuses.give(venue.study, annotator, 37, "Thank you")


def wind_up(venue):
    lifecycle.close(venue.study)
    venue.sync()
    decisions.approve(venue.study, review.undecided(venue.study).filter(state="submitted"))
    venue.sync()
    venue.sync()
    assert (venue.campaign.paid, venue.campaign.promised) == (venue.market.charged(), 0)
    assert reconciling.reconcile(venue.study)["differences"] == []


def life(venue):
    """Yields the name of each moment at which a backup could be made."""
    study = venue.draft()
    yield "draft"
    venue.launch(study, publish=False)
    yield "launched"
    venue.sync()
    begun = venue.begin("FIRST")
    if venue.mode != "self-contained":
        begun.browser.begin().go_on()
    yield "begun"
    begun.do(seconds=600)
    venue.begin("SECOND").do(seconds=600)
    venue.sync()
    thank(venue, "FIRST")
    wages.top_up(study, 2000)
    yield "owed"
    exclusions.exclude(study, exclusions.annotator_named(study, "SECOND"), "to buy more places")
    venue.sync()
    yield "sent"
    venue.fill(seconds=600)
    venue.sync()
    decisions.approve(study, review.undecided(study))
    thank(venue, "SECOND")
    wages.top_up(study, 2000)
    for _ in range(3):
        venue.sync()
    lifecycle.close(study)
    venue.sync()
    yield "finished"


@pytest.mark.parametrize("moment", ["draft", "launched", "begun", "owed", "sent", "finished"])
def test_nothing_is_paid_twice_whenever_the_backup_was_made(venue, file, moment):
    for now in life(venue):
        if now == moment:
            back_up(file)
    charged, given = venue.market.charged(), bonuses_there(venue)
    assert given["FIRST", 37] == given["SECOND", 37] == 1 < len(given)

    restore(venue, file)
    if moment == "draft":
        venue.launch(venue.study, publish=False)
        lifecycle.pause(venue.study)
    catch_up(venue)
    assert (venue.campaign.paid, venue.market.charged()) == (charged, charged)
    assert venue.on_offer() == []
    # The researcher does not know what is lost, and does it all again.
    assert not thank(venue, "FIRST")
    assert not thank(venue, "SECOND")
    if venue.study.assignments.filter(complete=True).exists():
        assert wages.top_up(venue.study, 2000).cost == 0
    wind_up(venue)
    assert (venue.market.charged(), bonuses_there(venue)) == (charged, given)


def test_a_study_goes_on_to_its_end_under_a_cap_that_counts_what_was_spent_since(venue, file):
    study = venue.launch(publish=False)
    back_up(file)
    venue.sync()
    venue.begin().do()
    venue.sync()
    cost = venue.campaign.cost
    assert restore(venue, file).studies == ["study"]

    catch_up(venue)
    assert (venue.campaign.paid, venue.on_offer()) == (cost, [])
    amending.change_cap(study, Decimal(4 * cost) / 100)  # what the four places first cost
    lifecycle.resume(study)
    for _ in range(2):
        venue.sync()
        venue.fill()
    venue.sync()
    assert venue.market.charged() == 4 * cost
    # A hosted page's answers were in the database. A fixed task's are with the marketplace.
    assert status_of(study).complete == (venue.mode == "self-contained")
    assert bool(venue.campaign.shortfall) == (venue.mode != "self-contained")


@self_contained
def test_answers_to_hits_that_the_backup_never_knew_reach_the_right_items(venue, file):
    def answers():
        rows = venue.study.answers.values_list("assignment__remote_id", "item__content", "value")
        return sorted(map(str, rows))

    venue.launch(venue.draft(items=9), publish=False)
    back_up(file)
    venue.sync()
    venue.fill()
    venue.sync()
    before = answers()
    restore(venue, file)
    venue.sync()
    assert answers() == before
    assert (len(before), status_of(venue.study).complete) == (24, True)


@hosted
def test_people_whose_answers_were_lost_cannot_be_rejected_for_it(venue, file):
    venue.launch()
    halfway = venue.begin()
    halfway.browser.begin().go_on()
    back_up(file)
    unknown = venue.begin()
    for task in halfway, unknown:
        task.do()
    restore(venue, file)
    venue.sync()
    for task in halfway, unknown:
        assert (task.row.state, review.trouble_with(task.row)) == ("submitted", ANSWERS_LOST)
        with pytest.raises(InputError, match="no fault of theirs"):
            decisions.reject(venue.study, task.rows, WHY)
    half_an_hour_passes()
    wind_up(venue)
    assert venue.market.charged() == 2 * venue.campaign.cost


@prolific
@pytest.mark.parametrize("owed_in_the_backup", [True, False])
def test_a_bonus_that_is_still_on_its_way_is_not_sent_again(venue, file, owed_in_the_backup):
    venue.launch()
    task = venue.begin("FIRST").do()
    venue.sync()
    back_up(file)
    venue.begin().do()
    thank(venue, "FIRST")
    if owed_in_the_backup:
        back_up(file)
    venue.market.bonus_delay = 600
    venue.sync()
    restore(venue, file)
    lifecycle.resume(venue.study)
    assert sync(venue.study) == []
    assert venue.campaign.postings.get().places == 4  # though lost answers may need more
    for again in (lambda: thank(venue, "FIRST")), (lambda: wages.top_up(venue.study, 9000)):
        with pytest.raises(InputError, match="which bonuses were paid since"):
            again()
    venue.market.advance(600)
    half_an_hour_passes()
    venue.sync()
    assert not thank(venue, "FIRST")
    wind_up(venue)
    assert task.bonuses_there == [37]


@hosted
def test_a_bonus_that_was_owed_and_never_sent_is_paid(venue, file):
    venue.launch()
    task = venue.begin("FIRST").do()
    venue.sync()
    thank(venue, "FIRST")
    back_up(file)
    restore(venue, file)
    catch_up(venue)
    wind_up(venue)
    assert (task.bonuses_there, Bonus.objects.get().state) == ([37], "paid")


@prolific
def test_a_bonus_for_timed_out_work_that_the_backup_never_knew_counts(venue, file):
    venue.launch()
    back_up(file)
    task = venue.begin("FIRST").answer()
    venue.market.time_out(task.visit)
    venue.sync()
    thank(venue, "FIRST")
    venue.sync()
    restore(venue, file)
    catch_up(venue)
    assert not thank(venue, "FIRST")
    wind_up(venue)
    assert task.bonuses_there == [37]


@mturk
def test_tokens_that_have_expired_change_nothing(venue, file):
    venue.launch(publish=False)
    back_up(file)
    venue.sync()
    task = venue.begin("FIRST").do()
    venue.sync()
    thank(venue, "FIRST")
    venue.sync()
    made = set(venue.market.hits)
    venue.market.advance(3 * 86_400)
    restore(venue, file)
    venue.sync()
    assert not thank(venue, "FIRST")
    assert set(venue.campaign.postings.values_list("remote_id", flat=True)) == made
    wind_up(venue)
    assert (task.bonuses_there, set(venue.market.hits)) == ([37], made)


@on("prolific", "self-contained")
def test_what_a_pilots_end_bought_is_found_stopped_and_counted(venue, file):
    study = venue.launch(venue.draft(items=9), pilot=3)
    venue.fill(seconds=200)
    venue.sync()
    back_up(file)
    amending.launch_rest(amending.propose_rest(study), None, confirmed=True)
    venue.sync()
    venue.sync()
    venue.begin().do()
    assert venue.on_offer()
    restore(venue, file)
    catch_up(venue)
    assert not (venue.market.open_studies if venue.mode == "prolific" else venue.market.open_hits)()
    wind_up(venue)


def test_nothing_is_bought_or_sent_while_the_marketplaces_record_cannot_be_read(venue, file):
    study = venue.launch(publish=False)
    back_up(file)
    venue.sync()
    restore(venue, file)
    lifecycle.resume(study)
    half_an_hour_passes()
    before = venue.market.balance
    for operation in "GET studies/{id}/", "GetHIT":
        venue.server.faults.next(operation, "fail", times=10)
    assert sync(study)
    assert venue.campaign.restored_at
    assert venue.market.balance >= before
    for _ in range(3):
        sync(study)
    venue.check_books()
    assert (venue.campaign.restored_at, venue.market.balance) == (None, before)


@prolific
def test_of_twin_drafts_the_published_one_is_taken(venue, file, monkeypatch):
    venue.launch(publish=False)
    back_up(file)
    with monkeypatch.context() as patch:  # two syncs at once each make a draft
        patch.setattr(publishing, "change_postings", lambda *_: None)
        venue.sync()
    venue.campaign.postings.update(remote_id="", tried_at=None)
    venue.sync()
    [published] = venue.on_offer()
    restore(venue, file)
    lifecycle.resume(venue.study)
    venue.sync()
    assert (len(venue.market.studies), venue.market.open_studies()) == (2, [published])
    assert venue.campaign.postings.get().remote_id == published


def test_the_results_of_a_file_from_after_the_backup_need_not_be_bought_again(project, file):
    def answers():
        return sorted(map(str, study.answers.values_list("item__content", "value", "state")))

    study = launched(system(project, "a", made_up_rows(3)), items_per_task=4)
    back_up(file)
    paid_for = results(exported(study)[1], ["W1", "W2"])
    files.import_results(study, paid_for)
    before = answers()
    go_back_to(file)
    assert [files.import_results(study, paid_for).answers for _ in range(2)] == [18, 0]
    assert (answers(), status_of(study).complete) == (before, True)
