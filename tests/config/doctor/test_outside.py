import socket
from datetime import timedelta

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.utils import timezone

from annotation.models import Campaign
from config.settings import MAILERS
from tests.annotation.campaigns.conftest import server  # noqa: F401
from tests.support.outages import CLOSED
from tests.support.venue import Venue

once = pytest.mark.any_database


@pytest.fixture
def market(server):  # noqa: F811
    return server


@once
@pytest.mark.parametrize("channel", ["prolific", "mturk"])
def test_a_key_is_tried_and_nothing_is_spent(examine, market, settings, channel):
    account = getattr(market, channel)
    account.balance = 12_345
    assert "ok: The key works, and the balance is " in (said := examine(channel))
    assert "123.45" in said
    assert account.balance == 12_345
    account.balance = 0
    assert examine(channel).startswith("warning: The key works")
    settings.ENDPOINTS = dict.fromkeys(settings.ENDPOINTS, f"http://{CLOSED}")
    assert examine(channel).startswith("warning: The key could not be tried")


@once
def test_no_key_means_no_call(examine, market, settings, monkeypatch):
    settings.PROLIFIC_TOKEN = ""
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert examine("prolific")[:14] == examine("mturk")[:14] == "ok: Not set up"
    assert not market.calls


@once
def test_keys_that_will_not_do(examine, market, settings, monkeypatch):
    market.on_exchange = None
    settings.PROLIFIC_WORKSPACE = "another"
    assert "is not clear who is to pay. Set PROLIFIC_WORKSPACE" in examine("prolific")
    settings.PROLIFIC_TOKEN = "two words"
    assert examine("prolific").startswith("failure: Prolific does not accept the token")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert examine("mturk").startswith("failure: MTurk's client cannot be set up")


def test_a_paid_study_that_is_not_being_synced(examine, market, project, monkeypatch):
    assert examine("studies") == "ok: No paid study is under way."
    Venue(project, market, "prolific").launch()
    assert examine("studies") == "ok: 'study' is in step with its marketplace."
    monkeypatch.setenv("PROLIFIC_TOKEN", "made-up-token")
    Campaign.objects.update(problems=["It refused made-up-token."])
    assert "met a problem: It refused [hidden]." in examine("studies")
    Campaign.objects.update(synced_at=timezone.now() - timedelta(hours=1, seconds=1))
    assert examine("studies").startswith("failure: 'study' has had no sync for 60 minutes")


@once
@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_mail(examine, settings):
    def sign_in(password):
        options = {"host": "127.0.0.1", "port": port, "username": "lab", "password": password}
        backend = "django.core.mail.backends.smtp.EmailBackend"
        settings.MAILERS = {"default": {"BACKEND": backend, "OPTIONS": options}}
        return examine("mail")

    def judge(*exchange):
        return AuthResult(success=exchange[-1].password == b"right", handled=False)

    settings.SENDS_EMAIL = True
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    assert sign_in("right").startswith("failure: The mail server cannot be used")
    rules = {"authenticator": judge, "auth_require_tls": False, "server_hostname": "localhost"}
    (smtp := Controller(object(), "127.0.0.1", port, **rules)).start()
    try:
        assert sign_in("right").startswith("ok")
        assert sign_in("wrong").startswith("failure: The mail server refuses the name")
    finally:
        smtp.stop()


@once
def test_settings(examine, settings, tmp_path):
    settings.TACOMET_HOME, settings.MAILERS = tmp_path, MAILERS  # the test runner has its own
    tmp_path.chmod(0o700)
    assert examine("settings") == "ok: Django's deployment checks find nothing."
    settings.DEBUG = True
    tmp_path.chmod(0o755)
    assert "(security.W018)" in (said := examine("settings"))
    assert "Run `chmod 700" in said
