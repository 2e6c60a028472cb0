"""Headers, sizes and rates, as any visitor meets them."""

import io
import os
import re
import subprocess
import sys
import time
from datetime import timedelta

import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.test import Client, RequestFactory
from django.utils import timezone

from accounts import rates
from accounts.models import RateCount, Role
from accounts.sign_in import issue_link
from config.settings import ROOT
from tacomet.tables.limits import FILE_BYTES
from tests.support.samples import made_up_rows, open_study, system
from tests.support.team import member, token_of
from tests.support.venue import at_once
from tests.support.visitor import Visitor

pytestmark = pytest.mark.django_db
PUBLIC = "https://lab.example.org"


@pytest.fixture
def study(project):
    return open_study([system(project, "a", made_up_rows(2))])


@pytest.fixture
def bearer(project):
    return {"Authorization": f"Bearer {token_of(member(project, Role.OWNER))}"}


def manage(*arguments, **variables):
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "config.settings"} | variables
    command = [sys.executable, "-m", "django", *arguments]
    return subprocess.run(command, env=env, capture_output=True, text=True)


_VISITS = """
from django.test import Client
for host, proto in [("lab.example.org", "http"), ("lab.example.org", "https"),
                    ("lab.example.org", None), ("127.0.0.1:8000", None)]:
    headers = {"Host": host} | ({"X-Forwarded-Proto": proto} if proto else {})
    reply = Client().get("/static/base.css", headers=headers)
    print(reply.status_code, reply.get("Location") or reply["Strict-Transport-Security"])
"""


@pytest.mark.any_database
def test_an_https_address_passes_the_deployment_checks_and_redirects_only_plain_requests():
    checks = "from django.core.management import call_command as run\n"
    checks += "run('check', deploy=True, fail_level='WARNING')"
    done = manage("shell", "-v0", "-c", checks + _VISITS, TACOMET_PUBLIC_URL=PUBLIC)
    assert done.stdout.splitlines() == [
        "System check identified no issues (2 silenced).",
        f"301 {PUBLIC}/static/base.css",
        *["200 max-age=31536000; includeSubDomains"] * 3,
    ], done.stderr


@pytest.mark.any_database
@pytest.mark.parametrize("variable", ["TACOMET_SECRET_KEY", "TACOMET_PROXIES"])
def test_a_bad_setting_is_refused_by_name(variable):
    done = manage("check", **{variable: "hunter-two"})
    assert f"{variable} must be" in done.stderr
    assert "hunter-two" not in done.stderr


def test_every_kind_of_page_has_the_policy_and_is_not_stored(researcher, study, monkeypatch):
    strict = Client(enforce_csrf_checks=True, raise_request_exception=False)
    replies = {
        200: researcher.get("/"),
        400: strict.get("/sign-in/", headers={"Host": "elsewhere.example"}),
        403: strict.post("/sign-in/"),
        404: researcher.get("/nowhere/"),
        413: strict.post("/sign-in/", {"username": "x" * 3 * 2**20}),
    }
    monkeypatch.setattr("annotation.views.link.new_pass", lambda study: {}["a secret"])
    replies[500] = strict.get(study.invite_path)
    for status, reply in replies.items():
        assert reply.status_code == status
        for rule in ("default-src 'self'", "object-src 'none'", "frame-ancestors 'none'"):
            assert rule in reply["Content-Security-Policy"], status
        assert reply["Referrer-Policy"] == "same-origin"
        assert status == 400 or "no-store" in reply["Cache-Control"], status
        assert "TaCOMET Lab" in reply.text
        assert not re.search("Traceback|secret|elsewhere|<style", reply.text), status


@pytest.mark.any_database
def test_no_template_has_inline_code_or_turns_escaping_off():
    inline = re.compile(r"<style|<script(?![^>]* src=)|\s(style|on[a-z]+|hx-on\S*)=|\|safe|autoesc")
    found = {
        path.name for path in ROOT.glob("templates/**/*.html") if inline.search(path.read_text())
    }
    assert found == {"self_contained.html"}  # MTurk serves it, with our own style and script


class Unread(io.RawIOBase):
    def read(self, size=-1):
        raise AssertionError("The body was read.")

    readline = read


def stating(length, path, kind="multipart/form-data; boundary=x", **given):
    environ = RequestFactory().post(path).environ | given
    environ |= {"CONTENT_LENGTH": str(length), "CONTENT_TYPE": kind, "wsgi.input": Unread()}
    handler = WSGIHandler()
    reply = handler.get_response(handler.request_class(environ))
    return reply.status_code, reply.text


def test_a_large_body_is_refused_before_it_is_read(researcher, study, bearer):
    known = {"HTTP_COOKIE": f"tacomet_session={researcher.cookies['tacomet_session'].value}"}
    token = {"HTTP_AUTHORIZATION": bearer["Authorization"]}
    for (status, text), wanted, words in [
        (stating(2 * FILE_BYTES, "/datasets/import/", **known), 413, "may hold 500 MB"),
        (stating(2 * FILE_BYTES, "/api/uploads", **token), 413, "may hold 500 MB"),
        (stating(10**7, "/api/uploads"), 401, "Send a token"),
        (stating(10**7, "/api/datasets", **token), 413, "Send files to /api/uploads"),
        (stating(10**7, "/api/datasets", "application/json", **token), 413, "may hold 2.5 MB"),
        (stating(10**7, "/sign-in/"), 413, "Sign in to send a file"),
        (stating(10**7, study.invite_path), 413, "over 2.5 MB"),
        (stating("", "/api/datasets", HTTP_TRANSFER_ENCODING="chunked"), 411, "Content-Length"),
        (stating("-1", study.invite_path), 400, "not a number"),
    ]:
        assert (status, words in text) == (wanted, True), text


def test_fields_files_and_nesting_have_limits(researcher, bearer):
    assert "1,000 fields" in researcher.post("/studies/new/", dict.fromkeys(range(1001), 1)).text
    files = {f"file{n}": io.BytesIO(b"x") for n in range(21)}
    assert "20 files" in researcher.post("/studies/new/", files).text
    for depth, status in ((32, 422), (33, 400), (500_000, 400)):
        body = "[" * depth + "]" * depth
        reply = Client().post("/api/datasets", body, "application/json", headers=bearer)
        assert (reply.status_code, "32 deep" in reply.text) == (status, status == 400)


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("proxies", "forwarded", "network"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "made up, 192.0.2.1", "192.0.2.1"),
        (2, "192.0.2.9, 192.0.2.1, 192.0.2.2", "192.0.2.1"),
        (2, "192.0.2.1", "127.0.0.1"),
        (1, "", "127.0.0.1"),
        (1, "2001:db8::1:2", "2001:db8::/64"),
        (1, "::ffff:192.0.2.1", "192.0.2.1"),
    ],
)
def test_only_our_own_proxies_say_who_is_calling(rf, settings, proxies, forwarded, network):
    settings.PROXIES = proxies
    assert rates.network_of(rf.get("/", headers={"X-Forwarded-For": forwarded})) == network


@pytest.mark.django_db(transaction=True)
def test_a_shared_count_is_exact_across_connections_and_then_lapses():
    rate = rates.Rate("tries", 10, 5)

    def passes(_):
        try:
            rate.count("192.0.2.1")
        except rates.TooOften as error:
            assert 0 < error.seconds <= 300  # noqa: PT017
            return False
        return True

    assert sum(at_once(8, lambda n: sum(map(passes, range(3))))) == 10
    assert "192.0.2.1" not in RateCount.objects.get().key
    RateCount.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert passes(0)
    assert RateCount.objects.get().hits == 1


def test_a_classroom_joins_from_one_address_and_a_flood_does_not(study, monkeypatch):
    def joins(client):
        return Visitor(client, study.invite_path).go_on()

    client = Client()
    assert {joins(client).status for _ in range(500)} == {200}
    monkeypatch.setattr(rates.NEWCOMERS, "most", 1)
    inside, late = joins(client), joins(client)
    assert (late.status, study.annotators.count()) == (429, 501)
    assert "Try again in 10 minutes" in late.page
    assert len(inside.finish()) == 6
    assert joins(Client(REMOTE_ADDR="192.0.2.1")).status == 200


def test_wrong_links_are_slowed_and_right_ones_never(study, bearer, monkeypatch):
    monkeypatch.setattr(rates.MISSES, "most", 5)
    client = Client(REMOTE_ADDR="192.0.2.7")
    annotator = Visitor(client, study.invite_path).begin()
    wrong = [annotator.address[:-2] + "/", "/sign-in/x/", "/join/x/", "/reset/x/y/", "/api/me"]
    assert [client.get(path).status_code for path in wrong] == [404, 403, 404, 200, 401]
    for reply in map(client.get, wrong):
        assert (reply.status_code, 0 < int(reply["Retry-After"]) <= 60) == (429, True)
    assert reply.json()["error"]["code"] == "too_many_requests"
    assert len(annotator.finish()) == 6
    assert client.get("/api/me", headers=bearer).status_code == 200
    assert client.get(issue_link()).status_code == 302


def test_a_token_that_calls_too_often_waits_a_minute(client, bearer, monkeypatch):
    monkeypatch.setattr(rates.API_CALLS, "most", 2)
    assert [client.get("/api/me", headers=bearer).status_code for _ in range(3)] == [200, 200, 429]
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert client.get("/api/me", headers=bearer).status_code == 200
