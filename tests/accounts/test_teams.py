"""Invitations, roles, passwords, tokens and the audit log, through their pages."""

import re
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.utils import timezone

from accounts.models import ApiToken, AuditEntry, Invitation, Membership, Project, Role, User
from accounts.sign_in import issue_link
from tests.support.samples import TEST_FILE, made_up_rows, system
from tests.support.team import browser_of, member, token_of

pytestmark = pytest.mark.django_db
PASSWORD, OTHER = "a long and odd phrase", "another long phrase"


def passwords(text=PASSWORD):
    return {"new_password1": text, "new_password2": text}


def invited(browser, email="Ada@example.org", role=Role.RESEARCHER):
    page = browser.post("/settings/team/", {"email": email, "role": role.value})
    return urlsplit(re.search(r'id="invitation">(.*?)<', page.text)[1]).path


def signs_in(password, name="ada@example.org"):
    return Client().post("/sign-in/", {"username": name, "password": password}).status_code


@pytest.fixture
def ada(researcher):
    browser = Client()
    assert browser.post(invited(researcher), passwords()).url == "/"
    return browser


def test_a_lone_user_sees_nothing_of_teams_until_they_invite_someone(researcher):
    def seen():
        return "".join(
            researcher.get(path).text for path in ("/", "/settings/tokens/", "/settings/team/")
        )

    assert not re.search("Audit log|My password|A new project", seen())
    assert 'type="password"' not in Client().get("/sign-in/").text
    invited(researcher)
    assert all(words in seen() for words in ("Audit log", "My password", "A new project"))


def test_an_invitation_works_once_for_a_week_and_needs_a_good_password(researcher):
    link = invited(researcher)
    assert "too short" in Client().post(link, passwords("short")).text
    assert Client().post(link, passwords()).url == "/"
    assert Client().post(link, passwords(OTHER)).status_code == 404
    assert (signs_in(PASSWORD, "ADA@example.org"), signs_in(OTHER)) == (302, 200)
    assert Membership.objects.get(user__username="ada@example.org").role == Role.RESEARCHER

    late = invited(researcher, "bo@example.org")
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().post(late, passwords()).status_code == 404


def test_an_invitation_cannot_take_over_an_account(researcher, ada):
    researcher.post("/settings/team/new-project/", {"name": "second"})
    link = invited(researcher, role=Role.VIEWER)
    for browser in (Client(), researcher):
        assert "has an account here" in browser.post(link, passwords(OTHER)).text
    assert signs_in(OTHER) == 200
    assert ada.post(link).url == "/"
    assert 'class="viewer"' in ada.get("/").text


def test_a_link_leads_into_its_project_and_a_form_goes_where_it_was_opened(researcher, project):
    first = system(project, "first", made_up_rows(1))
    researcher.post("/settings/team/new-project/", {"name": "second"})
    assert first.get_absolute_url() not in researcher.get("/generations/").text
    second = Project.objects.get(name="second")
    assert researcher.get(first.get_absolute_url()).status_code == 200
    assert first.get_absolute_url() in researcher.get("/generations/").text

    polling = {"HX-Request": "true", "X-Project": str(second.pk)}
    assert first.get_absolute_url() not in researcher.get("/generations/", headers=polling).text
    assert first.get_absolute_url() in researcher.get("/generations/").text
    with TEST_FILE.open("rb") as file:
        researcher.post("/generations/import/", {"file": file, "name": "g", "project": second.pk})
    assert type(first).objects.get(name="g").project == second
    assert researcher.post("/settings/project/", {"project": second.pk + 1}).status_code == 403


def test_a_role_holds_in_the_project_that_a_link_leads_to(project):
    looking = member(project, Role.VIEWER)
    own = member(Project.objects.create(name="own"), Role.OWNER, looking.user.username)
    theirs, browser = system(project, "theirs", made_up_rows(1)), browser_of(own)
    form = {"name": "mine", "project": own.project_id}
    assert browser.post(f"/manage/generations/{theirs.pk}/", form).status_code == 403


def test_only_owners_manage_the_team_and_one_always_stays(researcher, ada, project):
    own, hers = project.memberships.all()
    assert ada.post("/settings/team/", {"email": "x@example.org", "role": 3}).status_code == 403
    assert ada.post(f"/settings/team/role/{hers.pk}/", {"role": 3}).status_code == 403
    assert "needs an owner" in researcher.post(f"/settings/team/remove/{own.pk}/", follow=True).text
    researcher.post(f"/settings/team/role/{hers.pk}/", {"role": 3})
    assert (
        "runs the server"
        in ada.post("/settings/team/new-project/", {"name": "n"}, follow=True).text
    )

    back_door, token = invited(ada, "alias@example.org", Role.OWNER), token_of(hers)
    researcher.post(f"/settings/team/remove/{hers.pk}/")
    assert ada.get("/datasets/").status_code == 403
    assert Client().get(back_door).status_code == 404
    assert Client().get("/api/me", headers={"Authorization": f"Bearer {token}"}).status_code == 401


def test_a_token_is_shown_once_follows_its_users_role_and_can_be_revoked(researcher, ada):
    assert ada.post("/settings/tokens/", {"name": "n", "role": 3}).context["form"].errors
    token = re.search(
        r'id="token">(.*?)<', ada.post("/settings/tokens/", {"name": "n", "role": 2}).text
    )[1]
    assert token not in ada.get("/settings/tokens/").text + str(list(ApiToken.objects.values()))
    script, row = Client(headers={"Authorization": f"Bearer {token}"}), ApiToken.objects.get()
    researcher.post(f"/settings/team/role/{row.membership_id}/", {"role": 1})
    assert script.get("/api/me").json()["role"] == "viewer"
    ada.post(f"/settings/tokens/{row.pk}/revoke/")
    assert script.get("/api/me").status_code == 401


def test_guessing_locks_the_account_whatever_the_letter_case(ada):
    statuses = [
        signs_in("guess", "ada@example.org".title()[:n] + "ada@example.org"[n:]) for n in range(10)
    ]
    assert (statuses[0], statuses[-1], signs_in(PASSWORD)) == (200, 429, 429)


def test_a_mailed_link_resets_a_password_once(ada, settings, mailoutbox):
    assert "sends no email" in Client().get("/reset/").text
    settings.SENDS_EMAIL, settings.PUBLIC_URL = True, "https://lab.example.org"
    for email in ("nobody@example.org", "ada@example.org"):
        assert Client().post("/reset/", {"email": email}).url == "/reset/?sent=1"
    [mail] = mailoutbox
    link, browser = re.search(r"https://lab\.example\.org(\S+)", mail.body)[1], Client()
    assert browser.post(browser.get(link).url, passwords(OTHER)).url == "/"
    assert (signs_in(PASSWORD), signs_in(OTHER), ada.get("/").status_code) == (200, 302, 302)
    assert "has been used" in Client().get(link).text


def test_changing_a_password_takes_the_old_one_or_a_one_time_link(ada):
    assert ada.post("/settings/password/", passwords(OTHER)).context["form"].errors
    ada.get(issue_link(user=User.objects.get(username="ada@example.org")))
    assert ada.post("/settings/password/", passwords(OTHER)).url == "/"
    assert signs_in(OTHER) == 302


def test_the_audit_log_says_who_did_what(researcher, ada, project):
    made = system(project, "g", made_up_rows(1))
    page = ada.post("/studies/new/", {"name": "=s", "task": "validity", "generations": made.pk}).url
    ada.post(f"{page}launch/")
    researcher.post(f"{page}close/")
    ada.post(f"{page}resume/")  # refused, and so not done
    assert list(AuditEntry.objects.reverse().values_list("who", "action", "subject")) == [
        ("owner", "member.invited", "ada@example.org"),
        ("ada@example.org", "member.joined", "ada@example.org"),
        ("ada@example.org", "study.made", "=s"),
        ("ada@example.org", "study.launched", "=s"),
        ("owner", "study.closed", "=s"),
    ]
    assert b",'=s," in ada.get("/settings/audit/download.csv").getvalue()
