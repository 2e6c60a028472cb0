"""Notices reach a real mail server and a real web server on loopback."""

import hmac
import json
import socket
import threading
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from django.test import Client
from django.utils import timezone

from accounts.models import Role
from annotation.rehearsal import request_rehearsal
from tests.annotation.campaigns.conftest import server, venue_for  # noqa: F401
from tests.support.samples import made_up_rows, open_study, system
from tests.support.team import browser_of, member, outsider
from tests.support.visitor import Visitor
from worker import delivering
from worker.models import Notice
from worker.running import result_of, run_to_end

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def hook(settings, researcher):
    heard = SimpleNamespace(calls=[], status=200)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.calls.append((self.rfile.read(int(self.headers["Content-Length"])), self.headers))
            self.send_response(heard.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as web:
        threading.Thread(target=web.serve_forever, args=[0.01]).start()
        settings.WEBHOOKS = {"chat": (f"http://127.0.0.1:{web.server_port}/hidden-path", "shh")}
        researcher.post("/settings/notices/", {"hooks": "chat"})
        yield heard
        web.shutdown()


@pytest.fixture
def mails(settings):
    received = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):  # noqa: F811
            received.append(message_from_bytes(envelope.content))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (smtp := Controller(Handler(), "127.0.0.1", port, server_hostname="localhost")).start()
    settings.SENDS_EMAIL = True
    backend = "django.core.mail.backends.smtp.EmailBackend"
    settings.MAILERS = {
        "default": {"BACKEND": backend, "OPTIONS": {"host": "127.0.0.1", "port": port}}
    }
    yield received
    smtp.stop()


def sweep():
    for job in delivering.due_deliveries():
        result_of(run_to_end(job))


def events(hook):
    return [json.loads(body)["event"] for body, _ in hook.calls]


def test_those_who_asked_hear_once_of_a_job_and_of_a_full_study(project, hook, mails):
    keen, _ = member(project, Role.VIEWER), member(project, Role.RESEARCHER)
    for listener in (keen, outsider()):
        browser_of(listener).post("/settings/notices/", {"wants_email": "on"})
    study = open_study([system(project, "g", made_up_rows(1))], name="<!channel>", answers=1)
    run_to_end(request_rehearsal(study))
    sweep()
    assert events(hook) == ["job.done"]
    Visitor(Client(), study.invite_path).finish()
    sweep()
    sweep()
    assert events(hook) == ["job.done", "study.full"]
    assert [mail["To"] for mail in mails] == [keen.user.email] * 2
    assert study.get_absolute_url() in mails[1].get_payload()
    body, headers = hook.calls[1]
    assert (
        headers["X-Tacomet-Signature"] == "sha256=" + hmac.new(b"shh", body, "sha256").hexdigest()
    )
    assert "<!channel>" not in json.loads(body)["text"]


def test_a_cap_that_nears_is_told_and_shown(researcher, hook, venue_for):  # noqa: F811
    venue = venue_for("mturk")
    draft = venue.draft()
    venue.launch(draft, cap=f"{venue.propose(draft).quote.total * 1.05 / 100:.2f}")
    sweep()
    assert events(hook) == ["study.cap"]
    assert "is paid or promised" in researcher.get("/").text


def test_a_failing_webhook_is_tried_again_and_its_address_is_never_shown(researcher, hook):
    hook.status = 500
    researcher.post("/settings/notices/", {"hooks": "chat", "test": ""})
    sweep()
    sweep()
    page = researcher.get("/settings/notices/").text
    assert (len(hook.calls), "status 500" in page, "hidden-path" in page) == (1, True, False)
    while Notice.objects.filter(due_at__isnull=False).update(due_at=timezone.now()):
        sweep()
    assert len(hook.calls) == delivering.MOST_TRIES
