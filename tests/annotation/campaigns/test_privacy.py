"""What an annotator can learn of checks and of others, and what can be erased of them."""

import io
import re
from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.apps import apps
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from accounts.access import Actor, Forbidden, acting
from accounts.models import AuditEntry, KeyedCall, Role
from annotation import exclusions, lifecycle, links, review
from annotation.campaigns import bonuses, decisions, files
from annotation.campaigns.reconciling import reconcile
from annotation.erasure import erase
from annotation.models import Person, Study
from annotation.record import record_of
from annotation.selectors import answers_table, status_of
from config.cli.studies import study as commands
from tacomet.errors import InputError
from tacomet.tables import TableFile, write_table
from tacomet.terms import Terms
from tests.annotation.campaigns.test_files import exported, launched, results
from tests.support.any_task import table_study, visit
from tests.support.samples import made_up_rows, system, table
from tests.support.team import browser_of, member, token_of
from tests.support.venue import WHY, careful, careless, hosted, mturk
from tests.support.visitor import Visitor
from worker import storage, uploads
from worker.models import Job, Notice, Upload

pytestmark = pytest.mark.django_db
WHO = "A2REALWORKERID"
GOLD = table(
    [("X naps", "xEffect", "X wakes", "1234 seconds", "98765 seconds", "Hidden reason")],
    ("head", "relation", "tail", "low", "high", "why"),
)


@pytest.fixture(params=["link", "prolific", "mturk"])
def pair(request, venue_for):
    """A study with gold, and two people at their first item."""
    venue = venue_for("mturk" if request.param == "link" else request.param)
    study = venue.draft(items=6, answers=2)
    if request.param == "link":
        lifecycle.launch(study, Terms(check_every=1), GOLD)
        return study, visit(study).begin(), visit(study).begin()
    venue.launch(study, gold=GOLD, check_every=1, items_per_task=6)
    return study, venue.begin().browser.begin(), venue.begin().browser.begin()


def test_a_check_looks_like_any_item_and_its_answer_is_never_sent(pair):
    study, annotator, other = pair
    frames, labels = set(), {}
    while annotator.fields:
        labels[annotator.shown] = annotator.fields["item"]
        assert not re.search("1234 s|98765|Hidden reason|gold|attention", annotator.page)
        frames.add(re.sub(r"<dd>.*?</dd>|\d+|before\w*|after\w*", "", annotator.page))
        is_gold = annotator.shown[0] == "X naps"
        annotator.go_on(
            **{"amount": "1", "unit": "hours"} if is_gold else careful(*annotator.shown)
        )
    assert (len(labels), len(frames)) == (11, 1)
    assert min(map(int, labels.values())) > study.items.count()
    assert other.fields["item"] != labels[other.shown]


def test_nobody_answers_an_item_that_is_not_theirs_or_sees_anothers_work(pair):
    study, annotator, other = pair
    theirs = other.fields["item"]
    for label in (theirs, *range(1, study.items.count() + 1), "", "é"):
        for step in ("answer", "report"):
            annotator.go_on(amount="5", unit="days", item=label, step=step, report="broken")
    assert not study.answers.exists()
    other.go_on(amount="4321.5", unit="days").post({"step": "comment", "text": "Private words"})
    pages = [annotator.page]
    while annotator.fields:
        pages.append(annotator.go_on(**careful(*annotator.shown)).page)
    hidden = ("4321.5", "Private words", other.address, study.answers.first().annotator.pseudonym)
    assert [word for word in hidden if word in "".join(pages)] == []
    signature = annotator.address.rpartition(".")[2]
    assert Client().get(f"{other.address.rpartition('.')[0]}.{signature}").status_code == 404


@hosted
def test_a_made_up_task_cannot_withdraw_someone_elses_answers(venue):
    study = venue.launch(check_every=0)
    task = venue.begin(WHO).do()
    venue.sync()
    stranger = Visitor(Client(), task.path.replace(task.id, "MADEUP")).begin().go_on()
    assert "withdrawn from this task" in stranger.post({"step": "withdraw"}).page
    venue.sync(thorough=True)
    assert (status_of(study).answers, study.answers.filter(state="withdrawn").count()) == (3, 1)
    assert "asked to withdraw" in review.cases(study)[0].notes[0]
    assert "You have withdrawn" in task.browser.post({"step": "withdraw"}).page
    assert (status_of(study).answers, review.cases(study)) == (0, [])


@mturk
def test_a_withdrawal_takes_in_earlier_tasks_once_the_marketplace_vouches_for_it(venue):
    study = venue.launch()
    first, second = venue.on_offer()[:2]
    venue.begin(WHO, first).do()
    venue.sync()
    task = venue.begin(WHO, second).answer()
    task.browser.post({"step": "withdraw"})
    assert 'id="hand-off"' in task.browser.page
    task.hand_in()
    venue.sync()
    assert (list(answers_table(study, everything=True)), task.row.state) == ([], "approved")


@hosted
def test_a_paid_address_ends_only_when_no_pay_hangs_on_it(venue):
    study = venue.launch()
    task = venue.begin().answer()
    with pytest.raises(InputError, match="a task under way"):
        links.revoke_address(study, task.row.annotator)
    task.hand_in()
    other = venue.begin().do()
    venue.sync()
    links.revoke_address(study, task.row.annotator)
    assert (task.browser.post({"step": "withdraw"}).status, status_of(study).answers) == (410, 6)
    lifecycle.close(study)
    assert other.browser.reload().status == 200
    Study.objects.update(addresses_expire_at=timezone.now() - timedelta(seconds=1))
    assert other.browser.reload().status == Client().get(other.path).status_code == 410


@hosted
def test_an_address_cannot_say_where_a_task_is_handed_in(venue):
    venue.launch()
    task = venue.begin()
    elsewhere = "http://127.0.0.1:9/elsewhere"
    browser = Visitor(Client(), f"{task.path}&turkSubmitTo={elsewhere}&next={elsewhere}")
    browser.finish(careful)
    assert re.search('id="hand-off"[^>]*"(http[^"]+)', browser.page)[1].startswith(venue.server.url)


def places_with(text):
    """Every table and stored file that holds it."""
    rows = {model.__name__: list(model._base_manager.values()) for model in apps.get_models()}
    rows["Session"] = [session.get_decoded() for session in Session.objects.all()]
    rows |= {key: storage.read(key).replace(b"\0", b"") for key, _ in storage.store().files()}
    return {place for place, held in rows.items() if text.casefold() in str(held).casefold()}


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path):
    settings.TACOMET_HOME = tmp_path


def test_erasing_leaves_no_trace_and_changes_no_figure_or_payment(venue, project):
    study, owner = venue.launch(manual_approval=True), member(project, Role.OWNER)
    task = venue.begin(WHO).answer()
    comment = f"I am Alice Example,\n{WHO.lower()}"
    if venue.mode == "self-contained":
        task.fields["comment"] = comment
    else:
        task.browser.post({"step": "comment", "text": comment})
    task.hand_in()
    venue.sync()
    who = task.row.annotator
    decisions.approve(study, task.rows)
    with acting(Actor("owner", "test", is_local=True)):
        exclusions.exclude(study, who, f"Alice Example ({WHO}) wrote in")
        bonuses.give(study, who, 50, f"Thanks, {WHO}")
    venue.sync()
    bonuses.give(study, who, 25, "More")
    with pytest.raises(InputError, match="owed money"):
        erase(study, WHO)
    for _ in range(3):  # Prolific's are sent one at a time, and seen at the next sync
        venue.sync()
    job = Job.objects.create(project=project, kind="sync", arguments={"for": [WHO]}, error=WHO)
    job.log.create(text=f"No worker {WHO}.")
    Notice.objects.create(project=project, text=f"{WHO} was refused")
    KeyedCall.objects.create(membership=owner, key="k", began_at=timezone.now(), reply={"a": WHO})
    KeyedCall.objects.create(membership=owner, key=f"bonus-{WHO}", began_at=timezone.now())
    assert len(places_with(WHO)) == 9

    def standing():
        facts = status_of(study), record_of(study), venue.market.charged(), task.bonuses_there[:]
        return (
            facts,
            list(answers_table(study, everything=True)),
            list(venue.campaign.ledger.values()),
        )

    before = standing()
    if venue.mode == "prolific":
        browser_of(owner).post(f"{study.get_absolute_url()}review/erase/", {"annotator": WHO})
    elif venue.mode == "mturk":
        assert CliRunner().invoke(commands, ["erase", study.name, WHO.lower()]).exit_code == 0
    else:
        path, body = f"/api/studies/{study.pk}/annotators/erase", {"annotator": WHO}
        headers = {"Authorization": f"Bearer {token_of(owner)}"}
        assert Client().post(path, body, "application/json", headers=headers).json()["erased"]
    assert AuditEntry.objects.filter(action="annotator.erased").get().details == who.pseudonym
    assert standing() == before
    if venue.mode != "self-contained":
        assert task.browser.post({"step": "comment", "text": WHO}).status == 410
        again = Visitor(Client(), task.path.replace(task.id, "ANOTHER"))
        assert "not open to you" in again.page
    assert not bonuses.give(study, who, 25, "More")
    venue.sync(thorough=True)
    assert reconcile(study)["differences"] == []
    assert (places_with(WHO), places_with("Alice")) == (set(), set())
    assert (task.bonuses_there, erase(study, WHO)) == ([50, 25], who.pseudonym)


@mturk
def test_a_rejection_stays_in_the_record_without_its_words(venue):
    study = venue.launch()
    task = venue.begin(WHO).do(careless, seconds=1)
    venue.sync()
    decisions.reject(study, task.rows, f"Dear Alice: {WHY}")
    venue.sync()
    before = record_of(study)
    erase(study, WHO)
    assert (record_of(study), places_with("Alice")) == (before, set())


@mturk
def test_finished_work_that_was_never_handed_in_is_looked_at_before_erasing(venue):
    study = venue.launch()
    task = venue.begin(WHO).answer()
    task.give_back()
    venue.let_time_run_out()
    venue.sync()
    with pytest.raises(InputError, match="owed money"):
        erase(study, WHO)
    decisions.approve(study, task.rows)
    venue.sync()
    erase(study, WHO)
    assert places_with(WHO) == set()


@mturk
def test_someone_erased_who_consents_to_another_study_is_someone_new(venue):
    first = venue.launch()
    venue.begin(WHO).do()
    venue.sync()
    pseudonym = erase(first, WHO)
    venue.launch(venue.draft(name="later"))
    task = venue.begin(WHO).do()
    venue.sync()
    assert (task.row.state, task.row.annotator.pseudonym == pseudonym) == ("approved", False)


def test_a_results_file_is_forgotten_and_importing_it_again_brings_nobody_back(project):
    study = launched(system(project, "a", made_up_rows(2)), items_per_task=3)
    _, tasks = exported(study)
    file = results(tasks, [WHO])
    file = TableFile(file.name, file.data.replace(f"{WHO},{WHO}".encode(), f",{WHO}".encode()))
    workbook = io.BytesIO()
    write_table(workbook, ".xlsx", ["WorkerId"], [[WHO]])
    for name, data in {
        "a.csv": file.data,
        "b.csv": file.data.decode().encode("utf-16"),
        "c.xlsx": workbook.getvalue(),
        "other.csv": f"WorkerId\n{WHO}2".encode(),
    }.items():
        uploads.keep(project, TableFile(name, data))
    first_task = TableFile(f"{WHO}.csv", b"".join(file.data.splitlines(keepends=True)[:2]))
    with acting(Actor("owner", "test", is_local=True)):
        files.import_results(study, first_task)
    pseudonym = erase(study, WHO)
    uploads.forget(Upload.objects.get(name="other.csv"))
    assert files.import_results(study, file).new == 1
    assert (Upload.objects.count(), Person.objects.count(), places_with(WHO)) == (0, 0, set())
    assert [row[1] for row in answers_table(study, platform_ids=True)] == [pseudonym] * 6


def test_only_an_owner_erases_and_withdrawn_text_goes_too(project):
    study = table_study(project, "text")
    lifecycle.launch(study)
    visit(study).begin().go_on(written="Alice wrote this").post({"step": "withdraw"})
    who, researcher = study.annotators.get().pseudonym, member(project, Role.RESEARCHER)
    with acting(Actor("r", "test", {project.pk: researcher})), pytest.raises(Forbidden):
        erase(study, who)
    with pytest.raises(InputError, match="has no annotator"):
        erase(study, WHO)
    assert places_with("Alice") == {"Answer"}
    erase(study, who.lower())
    assert (places_with("Alice"), record_of(study)["counts"]["withdrew"]) == (set(), 1)


@pytest.mark.parametrize("kinds", [("text",), ("interval", "text")])
def test_an_id_is_struck_from_free_text_and_from_no_other_answer(project, kinds):
    study, number = table_study(project, *kinds), "123456"
    lifecycle.launch(study)
    fields = {"amount": number, "unit": "seconds", "written": f"I am\n{number}, not 1234567"}
    prefixes = ("", "wait_", "why_")
    visit(study).begin().go_on(**{p + name: v for p in prefixes for name, v in fields.items()})
    who = study.annotators.get().pseudonym
    Person.objects.create(project=project, site="yahoo", platform_id=number, pseudonym=who)
    erase(study, number)
    clean = ("I am\nerased, not 1234567",) * 2
    wanted = [(123456, "123456 seconds"), clean][-len(kinds) :]
    assert [row[2:4] for row in answers_table(study)] == wanted
