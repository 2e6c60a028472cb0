"""A study's links: when they end, and what an annotator keeps."""

from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.test import Client
from django.utils import timezone

from accounts.models import Role
from annotation import exclusions, lifecycle
from annotation.alerts import needs, under_way
from annotation.models import Study
from annotation.record import record_of
from annotation.selectors import status_of
from config.cli.studies import study as commands
from tests.support.samples import made_up_rows, open_study, system
from tests.support.team import browser_of, member, token_of
from tests.support.visitor import ANY_ANSWER, Visitor

pytestmark = pytest.mark.django_db
each_way = pytest.mark.parametrize("way", ["page", "command", "API"])


@pytest.fixture
def study(project):
    return open_study([system(project, "a", made_up_rows(1))])


@pytest.fixture
def pass_days(monkeypatch):
    def move(days):
        later = timezone.now() + timedelta(days=days)
        monkeypatch.setattr(timezone, "now", lambda: later)

    return move


def visit(study):
    study.refresh_from_db()
    return Visitor(Client(), study.invite_url)


def do(way, study, page, command, route, body):
    owner = member(study.project, Role.OWNER)
    if way == "page":
        assert browser_of(owner).post(study.get_absolute_url() + page).status_code == 302
    elif way == "command":
        assert CliRunner().invoke(commands, command).exit_code == 0
    else:
        headers = {"Authorization": f"Bearer {token_of(owner)}"}
        path = f"/api/studies/{study.pk}/{route}"
        assert Client().post(path, body, "application/json", headers=headers).status_code == 200


@each_way
def test_f17_an_expired_invite_takes_nothing_from_those_who_have_joined(study, pass_days, way):
    inside, undecided = visit(study).begin(), visit(study)
    pass_days(91)
    assert (visit(study).status, undecided.go_on().status) == (410, 410)
    assert "invite link has expired" in next(needs(under_way(Study.objects).get()))[0]
    inside.go_on()
    assert (status_of(study).answers, len(inside.finish())) == (1, 2)
    link = study.invite_url
    do(way, study, "renew-link/", ["link", study.name], "link", {})
    assert len(Visitor(Client(), link).finish()) == 3


@each_way
def test_a_replaced_invite_lets_nobody_else_in(study, way):
    old, own = study.invite_url, Client()
    inside, undecided = visit(study).begin(), visit(study)
    own.post(visit(study).address, {"step": "consent"})
    do(way, study, "replace-link/", ["link", study.name, "--replace"], "link", {"replace": True})
    study.refresh_from_db()
    for page in (Visitor(Client(), old), Visitor(Client(), f"{old}?key=é"), undecided.go_on()):
        assert (page.status, "no longer works" in page.page) == (410, True)
    back = own.get(old).text
    assert "Welcome back" in back
    assert study.invite_key not in back + inside.reload().page
    assert f'name="key" value="{study.invite_key}"' in own.get(study.invite_url).text
    assert (len(inside.finish()), len(visit(study).finish())) == (3, 3)
    assert study.annotators.count() == 3


def test_an_address_outlives_its_study_by_ninety_days(study, pass_days):
    annotator = visit(study).begin()
    lifecycle.close(study)
    pass_days(89)
    assert annotator.go_on().code
    assert study.answers.count() == 1
    pass_days(2)
    assert (annotator.post({"step": "withdraw"}).status, annotator.code) == (410, None)
    assert annotator.post({"step": "answer"}).status == 410
    assert study.answers.get().state == "surplus"


@each_way
def test_a_revoked_address_opens_nothing_and_its_answers_stand(study, way):
    leaked, other = visit(study).begin().go_on(), visit(study).begin()
    who, fields = study.annotators.first(), leaked.fields
    researcher = browser_of(member(study.project, Role.RESEARCHER))
    researcher.post(f"{study.get_absolute_url()}annotators/{who}/revoke/")
    assert leaked.reload().status == 200
    route, body = "annotators/revoke", {"annotator": who.pseudonym}
    do(way, study, f"annotators/{who}/revoke/", ["revoke", study.name, str(who)], route, body)
    for form in (fields | ANY_ANSWER, {"step": "start"}, {"step": "withdraw"}):
        assert (leaked.post(form).status, leaked.code) == (410, None)
    assert (status_of(study).answers, len(other.finish())) == (1, 3)
    exclusions.exclude(study, who, "Someone else may have answered.")
    assert record_of(study)["counts"]["excluded_by_researcher"] == 1
