"""Who may spend, and that a repeated call spends once."""

from datetime import timedelta
from functools import partial

import httpx
import pytest
from django.utils import timezone

from accounts.models import AuditEntry, KeyedCall, Role
from annotation.models import Bonus, Campaign
from annotation.models import Study as StudyRow
from tacomet.client import ApiError, Experiment, Study
from tests.support.samples import TRAIN_FILE
from tests.support.team import InProcess, browser_of, lab_of, member
from tests.support.venue import WHY
from worker.models import Job

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]


def refusal(action):
    with pytest.raises(ApiError) as caught:
        action()
    return caught.value


@pytest.mark.parametrize("who", ["a researcher", "an owner's lesser token"])
def test_only_an_owner_launches_paid_work_or_pays(project, owner, paid, who, settings):
    spender = member(project, Role.RESEARCHER) if who == "a researcher" else owner
    lab = lab_of(spender, Role.RESEARCHER)
    study, draft = lab.get(Study, "secret-paid"), lab.get(Study, paid.draft(name="draft").name)
    settings.TEXT_ENDPOINTS = {"deepl": ("http://127.0.0.1:9", "a-key:fx")}
    data = lab.import_dataset(TRAIN_FILE, name="d")
    study.pause()
    ledger = paid.campaign.ledger.count()
    for action in [
        lambda: draft.launch("mturk", environment="live", cap=100, confirm=True),
        lambda: study.approve("all"),
        lambda: study.reject(paid.who, WHY),
        lambda: study.bonus(paid.who, "1.00", "Thanks", confirm=True),
        lambda: study.amend(cap=2000),
        study.resume,
        lambda: lab.spend(f"/studies/{study.id}/top-up", {"hourly": 99, "most_cost": 100}),
        lambda: lab.spend(f"/studies/{study.id}/bonuses/1/settle", {"how": "resend"}),
        lambda: lab.spend(
            "/datasets/translate", {"dataset": data, "name": "t", "endpoint": "deepl"}
        ),
        lambda: list(study.answers(platform_ids=True)),
        lambda: lab.call(
            "POST", f"/studies/{study.id}/annotators/withdraw", {"annotator": paid.who}
        ),
    ]:
        assert refusal(action).status == 403
    assert (paid.campaign.ledger.count(), Campaign.objects.count()) == (ledger, 1)
    assert not paid.study.assignments.exclude(decision="").exists()
    assert draft.launch("mturk", environment="sandbox").facts["simulated"]


def test_the_pages_hold_a_researcher_to_the_same_rule(project, paid):
    page, browser = paid.study.get_absolute_url(), browser_of(member(project, Role.RESEARCHER))
    for path, form in [
        (f"annotators/{paid.who}/approve/", {}),
        (f"annotators/{paid.who}/bonus/", {"amount": "1", "reason": "Thanks"}),
        ("money/approve/", {"seen": 1}),
        ("money/cap/", {"cap": "2000"}),
    ]:
        assert "Only an owner" in browser.post(page + path, form, follow=True).text
    assert (paid.campaign.cap, Bonus.objects.count()) == (100_000, 0)


def test_real_money_needs_saying_so(api, paid):
    draft = api.get(Study, paid.draft(name="draft").name)
    assert "confirmed" in str(refusal(lambda: draft.launch("mturk", environment="live", cap=100)))
    assert "cap" in refusal(lambda: draft.launch("mturk", environment="live", confirm=True)).fields
    study = api.get(Study, "secret-paid")
    assert "confirm" in refusal(lambda: study.bonus(paid.who, 1, "Thanks")).fields
    unkeyed = refusal(
        lambda: api.call("POST", f"/studies/{study.id}/approve", {"annotators": "all"})
    )
    assert list(unkeyed.fields) == ["Idempotency-Key"]


def test_an_owner_reviews_and_pays_and_the_log_says_so(api, owner, paid):
    study = api.get(Study, "secret-paid")
    [case] = study.review()["annotators"]
    assert study.approve([case["annotator"]]).facts["chosen"] == 1
    study.bonus(paid.who, "0.50", "Thanks", confirm=True).sync().wait(progress=False)
    paid.sync()
    assert paid.task.bonuses_there == [50]
    assert [row["kind"] for row in study.ledger() if row["paid"] != "0.00"] == ["reward", "bonus"]
    assert {row["annotator"] for row in study.answers(platform_ids=True)} == {paid.task.person}
    logged = AuditEntry.objects.filter(who=owner.user.username, via="API token test")
    assert {"money.approved", "money.bonus", "study.platform_ids_exported"} <= {
        e.action for e in logged
    }


def test_a_lost_reply_launches_once(owner, paid):
    class LosesReplies(InProcess):
        losses = 0

        def handle_request(self, request):
            reply = super().handle_request(request)
            if request.url.path.endswith("launch") and self.losses < 2:
                self.losses += 1
                raise httpx.ReadError("lost")
            return reply

    draft = lab_of(owner, transport=(transport := LosesReplies())).get(
        Study, paid.draft(name="d").name
    )
    copy = draft.launch("mturk", environment="sandbox")
    assert transport.losses == 2
    assert [each.pk for each in StudyRow.objects.get(pk=draft.id).rehearsals.all()] == [copy.id]


def test_a_key_stands_for_one_call(api, paid, monkeypatch):
    monkeypatch.setattr("tacomet.client.connection._TRIES", 1)
    study = api.get(Study, "secret-paid")
    assert refusal(lambda: study.amend(cap="0.01", key="the-first-key")).status == 422
    assert (
        study.amend(cap=1500, key="the-first-key").facts["cap"] == "1500.00"
    )  # a refusal frees it
    study.amend(cap=1200)
    assert study.amend(cap=1500, key="the-first-key").facts["cap"] == "1500.00"
    assert paid.campaign.cap == 120_000
    assert "another call" in str(refusal(lambda: study.amend(cap=1600, key="the-first-key")))

    KeyedCall.objects.update(reply=None)
    assert refusal(lambda: study.amend(cap=1500, key="the-first-key")).status == 409
    KeyedCall.objects.update(began_at=timezone.now() - timedelta(hours=1))
    study.amend(cap=1500, key="the-first-key")
    assert paid.campaign.cap == 150_000


def test_a_refused_form_keeps_what_was_typed(owner, paid):
    page = f"{paid.study.get_absolute_url()}annotators/{paid.who}/"
    browser, message = browser_of(owner), "Not <good> enough. " * 6
    shown = browser.post(f"{page}reject/", {"message": message}, follow=True).text
    assert "Not &lt;good&gt; enough" in shown.partition("<textarea")[2]
    assert "no ground for rejection" in shown.partition("</textarea>")[2]
    assert "good&gt;" not in browser.get(page).text


def test_a_paid_endpoint_needs_an_owner_who_has_read_the_file(api, project, settings, tmp_path):
    settings.TEXT_ENDPOINTS = {"deepl": ("http://127.0.0.1:9", "a-key:fx")}
    text = "name = 'e'\ndata = {test = 't.jsonl', translate = {endpoint = 'deepl'}}\n"
    (file := tmp_path / "e.toml").write_text(text + "systems = {name = 's', model = 'a/b'}\n")
    lab = lab_of(member(project, Role.RESEARCHER))
    theirs = lab.make_experiment(file).attach("data: t.jsonl", TRAIN_FILE)
    assert refusal(lambda: theirs.run(confirm=True)).status == 403
    own = api.get(Experiment, "e")
    assert "confirm" in refusal(own.run).fields
    theirs.edit(theirs.facts["text"] + "# changed\n")
    assert "confirm" in refusal(lambda: own.run(confirm=True)).fields

    translation = {"dataset": "e", "name": "t", "endpoint": "deepl"}
    for job in (
        own.refresh().run(confirm=True).id,
        api.spend("/datasets/translate", translation)["job"],
    ):
        Job.objects.filter(pk=job).update(state="stopped")
        assert refusal(partial(lab.call, "POST", f"/jobs/{job}/resume")).status == 403


def test_a_researcher_cannot_read_what_an_owner_uploaded(api, project):
    lab = lab_of(member(project, Role.RESEARCHER))
    body = {"file": api.upload(TRAIN_FILE), "platform_ids": True}
    assert "no upload" in str(refusal(lambda: lab.call("POST", "/answers/convert", body)))
