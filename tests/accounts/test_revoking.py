"""Guesses at passwords, and ending tokens and links."""

import re
from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.contrib.auth.tokens import default_token_generator
from django.test import Client
from django.utils import timezone

from accounts import rates
from accounts.models import ApiToken, Role
from accounts.sign_in import PasswordLinks, issue_link
from accounts.teams import invite
from config.cli.revoking import revoke
from tests.support.team import browser_of, member, outsider, token_of

pytestmark = pytest.mark.django_db
NAME, PASSWORD = "ada@example.org", "a long and odd phrase"


@pytest.fixture
def ada(project, settings):
    settings.SENDS_EMAIL = True
    membership = member(project, Role.RESEARCHER, NAME)
    membership.user.set_password(PASSWORD)
    membership.user.save()
    return membership


def signs_in(browser, password, name=NAME):
    reply = browser.post("/sign-in/", {"username": name, "password": password})
    browser.post("/sign-out/")
    return reply


def call(token, method="GET", path="/api/me", body=""):
    headers = {"Authorization": f"Bearer {token}"}
    return Client().generic(method, path, body, "application/json", headers=headers)


def test_a_stranger_cannot_lock_out_a_browser_that_has_signed_in(ada, project, monkeypatch):
    own, colleague = Client(), Client()
    assert signs_in(own, PASSWORD).status_code == 302
    colleague.get(issue_link(user=member(project, Role.VIEWER).user))
    colleague.post("/sign-out/")
    monkeypatch.setattr(rates.SIGN_INS, "most", 11)
    replies = [signs_in(colleague, "a guess") for _ in range(10)]
    assert (replies[-1].status_code, replies[-1]["Retry-After"]) == (429, "900")
    assert signs_in(Client(), PASSWORD).status_code == 429
    assert "from your network" in signs_in(Client(), "a guess", "other@example.org").text
    assert signs_in(own, PASSWORD).status_code == 302
    assert [signs_in(own, "a guess").status_code for _ in range(10)][-2:] == [200, 429]


def test_an_open_browser_cannot_guess_the_old_password(ada):
    browser = browser_of(ada)
    tries = [browser.post("/settings/password/", {"old_password": "x"}) for _ in range(11)]
    assert [reply.status_code for reply in tries[-2:]] == [200, 429]


def test_nobody_gets_a_flood_of_mail_and_the_limit_tells_of_no_account(ada, mailoutbox):
    for email in (NAME, "nobody@example.org"):
        spellings = (email, email.upper(), email.title(), email)
        replies = [Client().post("/reset/", {"email": each}) for each in spellings]
        assert [reply.status_code for reply in replies] == [302, 302, 302, 429]
    assert len(mailoutbox) == 3
    others = [Client().post("/reset/", {"email": f"{n}@example.org"}) for n in range(13)]
    assert [reply.status_code for reply in others[-2:]] == [302, 429]


def test_a_token_expires(ada):
    page = browser_of(ada).post("/settings/tokens/", {"name": "t", "role": 1, "days": 2}).text
    token = re.search('id="token">([^<]+)', page)[1]
    assert (ApiToken.objects.get().expires_at - timezone.now()).days == 1
    assert call(token).status_code == 200
    ApiToken.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert "expired" in call(token).json()["error"]["message"]
    forever = browser_of(ada).post("/settings/tokens/", {"name": "t", "role": 1, "days": 366})
    assert "from 1 to 365 days" in forever.text


def test_a_token_is_revoked_by_its_user_or_an_owner(ada, project):
    boss = member(project, Role.OWNER)
    hers, theirs, lesser = token_of(ada), token_of(boss), token_of(boss, Role.RESEARCHER)
    first, second, _ = (f"/api/tokens/{token.pk}" for token in ApiToken.objects.all())
    for token, path in ((hers, second), (lesser, first), (token_of(outsider()), first)):
        assert call(token, "DELETE", path).status_code == 404
    assert call(hers, path="/api/tokens").json()["count"] == 1
    assert "Say whose" in str(CliRunner().invoke(revoke, ["token", "test"]).exception)
    assert call(theirs, "DELETE", first).status_code == 200
    assert CliRunner().invoke(revoke, ["token", "test"]).output == "Revoked 2 tokens.\n"
    assert {call(token).status_code for token in (hers, theirs, lesser)} == {401}


@pytest.mark.parametrize("way", ["page", "command", "API"])
def test_sign_in_password_and_invitation_links_are_revoked(ada, project, mailoutbox, way):
    boss = member(project, Role.OWNER)
    # Links that are out already were made by Django's own generator.
    assert PasswordLinks().check_token(ada.user, default_token_generator.make_token(ada.user))
    Client().post("/reset/", {"email": NAME})
    reset, sign_in = re.search(r"http\S+", mailoutbox[0].body)[0], issue_link(user=ada.user)
    joining = invite(project, "new@example.org", Role.VIEWER).link
    assert [Client().get(link).status_code for link in (reset, joining)] == [302, 200]
    if way == "page":
        browser_of(boss).post(f"/settings/team/revoke-links/{ada.pk}/")
        browser_of(boss).post(f"/settings/team/withdraw/{project.invitations.get().pk}/")
    for name in (NAME, "new@example.org"):
        asking = ("POST", "/api/members/revoke-links", f'{{"user": "{name}"}}')
        assert call(token_of(ada), *asking).status_code == 403
        if way == "API":
            assert call(token_of(boss), *asking).status_code == 200
        elif way == "command":
            assert CliRunner().invoke(revoke, ["links", name]).exit_code == 0
    assert [Client().get(link).status_code for link in (sign_in, joining)] == [403, 404]
    assert "has been used" in Client().get(reset).text
    assert signs_in(Client(), PASSWORD).status_code == 302
