import base64
import hmac

import pytest
from django.test import Client

from annotation import evidence, exclusions, review
from annotation.campaigns import decisions
from annotation.campaigns.books import campaign_of
from annotation.judgements import judgements_of
from annotation.models import Campaign
from annotation.practice.market import Profile
from annotation.practice.wire import Refused
from annotation.selectors import answers_table, status_of
from tacomet.errors import InputError
from tests.support.samples import TIMES, table
from tests.support.venue import WHY, careful, careless, hosted, prolific
from tests.support.visitor import Visitor

pytestmark = pytest.mark.django_db

GOLD = ("head", "relation", "tail", "low", "high", "use", "why")


def test_failed_checks_exclude_and_hold_pay_but_never_reject(venue):
    study = venue.launch(check_every=1)
    task = venue.begin().do(careless)
    venue.sync()
    [case] = review.cases(study)
    assert (case.flags, case.annotator.excluded) == ([("checks", "failed 3 of 3 checks")], True)
    assert (task.row.state, venue.market.charged()) == ("submitted", 0)
    venue.fill()
    venue.sync()
    assert status_of(study).complete

    decisions.approve(study, task.rows)
    exclusions.include(study, case.annotator)
    venue.sync()
    assert (task.row.state, status_of(study).surplus_answers) == ("approved", 3)


def test_excluding_reopens_items_and_can_be_undone(venue):
    study = venue.launch()
    task = venue.begin().do()
    venue.sync()
    paid = venue.campaign.paid
    exclusions.exclude(study, task.row.annotator, "a test")
    assert (status_of(study).answers, study.items.with_room().exists()) == (0, True)
    exclusions.include(study, task.row.annotator)
    venue.sync()
    assert (status_of(study).answers, venue.campaign.paid) == (3, paid)


def test_rejecting_needs_a_flag_and_a_reason_and_disagreement_is_none(venue):
    study = venue.launch(venue.draft(items=12, answers=4), items_per_task=12, manual_approval=True)

    def far_off(head, tail):
        return careful(head, tail) | ({} if "answer" in tail else {"unit": "months"})

    odd, hasty = venue.begin().do(far_off), venue.begin().do(seconds=5)
    venue.fill()
    venue.sync()
    flags = evidence.flags_of(study)
    assert [flag.name for flag in flags[odd.row.annotator_id]] == ["agreement"]
    assert [flag.name for flag in flags[hasty.row.annotator_id]] == ["speed"]
    with pytest.raises(InputError, match="no ground for rejection"):
        decisions.reject(study, odd.rows, WHY)
    with pytest.raises(InputError, match="tell the annotator why"):
        decisions.reject(study, hasty.rows, "Too fast.")
    decisions.reject(study, hasty.rows, WHY)
    venue.sync()
    assert (hasty.row.state, status_of(study).answers) == ("rejected", 36)
    venue.sync()
    assert venue.fill() == 1


def test_gold_is_mixed_in_unseen_and_never_enters_a_figure(venue):
    rows = [(f"X gets gold {n}", "xNeed", "X digs", "1 minute", "2 hours", "", "") for n in "ab"]
    rows += [("X reads", "xEffect", "Please answer 2 days", "2 days", "2 days", "attention", "")]
    study = venue.launch(gold=table(rows, GOLD), check_every=1)
    task = venue.begin().do()
    venue.fill()
    venue.sync()
    assert ("X gets gold a", "X digs") in task.seen
    assert evidence.work_of(study)[task.row.annotator_id].checks == [True] * 3
    assert sorted(a.item for a in judgements_of(study).answers if not a.excluded) == sorted(
        "123456" * 2
    )
    assert len(list(answers_table(study, everything=True))) == 12


@hosted
@pytest.mark.parametrize("passes", [True, False])
def test_the_qualification_round_gives_feedback_and_keeps_out_who_fails(venue, passes):
    row = ("X boils an egg", "xEffect", "X eats it", "1 minute", "1 hour", "qualification", "Eggs.")
    study = venue.launch(gold=table([row], GOLD))
    browser = venue.begin().browser.begin()
    assert "Practice question 1 of 1" in browser.page
    browser.go_on(amount="5", unit="minutes" if passes else "months")
    assert ("That is right." in browser.page) == passes
    assert "1 minute – 1 hour" in browser.page
    assert len(browser.finish(careful)) == 4 * passes
    assert ("return the task" in browser.post({"step": "start"}).page) != passes
    assert sum(study.items.values_list("taken", flat=True)) == 3 * passes


@hosted
def test_a_report_skips_the_item_and_withdrawal_takes_the_answers_back(venue):
    study = venue.launch(venue.draft(items=3, answers=1), check_every=0)
    task = venue.begin()
    browser = task.browser.begin()
    number = int(browser.fields["item"])
    browser.post({"step": "report", "item": number, "report": "offensive"})
    browser.post({"step": "comment", "text": "<b>Odd</b>\0"})
    task.do()
    exclusions.withdraw_item(study, number)
    venue.sync()
    assert [(item["number"], item["reports"]) for item in review.reported_items(study)] == [
        (number, 1)
    ]
    assert study.notes.get(kind="comment").text == "<b>Odd</b>"
    assert (task.row.state, status_of(study).complete, venue.on_offer()) == ("approved", True, [])
    assert sum(item.withdrawn for item in judgements_of(study).items) == 1

    assert "You have withdrawn" in browser.post({"step": "withdraw"}).page
    venue.sync()
    assert list(answers_table(study, everything=True)) == []
    assert (task.row.state, venue.fill()) == ("approved", 1)


@pytest.mark.parametrize("venue", ["mturk", "self-contained"], indirect=True)
def test_one_persons_share_is_capped(venue):
    study = venue.launch(venue.draft(items=15, answers=2), share=None)
    first, second, third, *_ = venue.on_offer()
    venue.begin("KEEN", first).do()
    again = venue.begin("KEEN", second)
    if venue.mode == "mturk":
        assert "as many as one person may" in again.browser.page
    else:
        again.do()
    venue.sync()
    assert status_of(study).answers == (3 if venue.mode == "mturk" else 6)  # paid for, so kept
    with pytest.raises(Refused, match="qualifications"):
        venue.begin("KEEN", third)


def test_nobody_does_both_tasks_on_an_item(venue):
    venue.launch(venue.draft(items=3))
    venue.begin("BOTH").do()
    slow = venue.begin("QUICK") if venue.mode == "self-contained" else None
    venue.sync()
    earlier = venue.study
    later = venue.launch(venue.draft(items=3, task="validity", name="later"))
    with pytest.raises(Refused):
        venue.begin("BOTH")
    if slow:  # in both before either could hear of it
        slow.do()
        venue.begin("QUICK").do()
        venue.sync()
        venue.study = earlier
        venue.sync()
        assert (status_of(later).answers, status_of(earlier).surplus_answers) == (3, 3)


@pytest.mark.parametrize(
    ("profile", "welcome"),
    [
        ({"country": "GB"}, True),
        ({"country": "JP"}, False),
        ({"approval_rate": 80}, False),
    ],
)
def test_eligibility_defaults_from_the_language(venue, profile, welcome):
    venue.launch()
    venue.market.profiles["SOMEONE"] = Profile(**profile)
    if welcome:
        assert venue.begin("SOMEONE").do().seen
    else:
        with pytest.raises(Refused):
            venue.begin("SOMEONE")


def test_no_page_shows_the_system_or_the_given_interval(venue, researcher):
    study = venue.launch()
    task = venue.begin().do(careless, seconds=1)
    venue.sync()
    base = study.get_absolute_url()
    paths = f"{base}review/", f"{base}annotators/{task.row.annotator}/"
    pages = [researcher.get(path).text for path in paths]
    assert all("seconds an item" in page for page in pages)
    pages += [hit.question for hit in venue.server.mturk.hits.values()]
    for page in pages:
        for secret in ("secret-system", "xEffect", *TIMES[1:]):
            assert secret not in page.replace("11 hours", "")


@hosted
def test_a_preview_stores_nothing_and_shows_no_item(venue):
    study = venue.launch()
    path = venue.begin().path.partition("?")[0] + "?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE"
    preview = Visitor(Client(), path)
    assert ("This is a preview" in preview.page, preview.fields) == (True, None)
    assert Client().get(study.invite_path).status_code == 404
    assert not study.annotators.exists()


@prolific
def test_only_a_signed_webhook_brings_the_sync_forward(venue, client):
    study = venue.launch()
    Campaign.objects.update(next_sync_at="2100-01-01T00:00Z")
    campaign, body = campaign_of(study), b'{"event_type": "submission.status.change"}'

    def post(secret):
        signature = base64.b64encode(hmac.digest(secret.encode(), b"1700" + body, "sha256"))
        headers = {
            "X-Prolific-Request-Timestamp": "1700",
            "X-Prolific-Request-Signature": signature.decode(),
        }
        reply = client.post(f"/hooks/{campaign.key}/", body, "application/json", headers=headers)
        return reply.status_code, campaign_of(study).next_sync_at.year < 2100

    assert post("guessed") == (403, False)
    assert post(campaign.setup["secret"]) == post(campaign.setup["secret"]) == (200, True)
    venue.launch(venue.draft(name="second"))
    assert venue.campaign.setup["secret"] == campaign.setup["secret"]
