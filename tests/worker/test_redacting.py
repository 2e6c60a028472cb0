import re
from importlib import import_module
from urllib.parse import quote

import pytest
from django.core.signing import Signer
from django.urls import URLResolver
from hypothesis import given
from hypothesis import strategies as st

from accounts.sign_in import new_secret
from worker.redacting import redact

pytestmark = pytest.mark.any_database


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        *(
            (name, " Zq8-wholly_made.up\n", "Zq8-wholly_made.up")
            for name in (
                *("PROLIFIC_TOKEN", "OPENAI_API_KEY", "DEEPL_AUTH_KEY", "HF_TOKEN", "PGPASSWORD"),
                *("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
                *("TACOMET_STORAGE_SECRET", "TACOMET_LLM_LOCAL_KEY", "TACOMET_METRICS_TOKEN"),
                "TACOMET_WEBHOOK_CHAT_SECRET",
            )
        ),
        ("DATABASE_URL", "postgres://lab:hunter2@127.0.0.1/lab", "hunter2"),
        ("DATABASE_URL", "postgres://lab:p%40ss%2Fword@127.0.0.1/lab", "p@ss/word"),
        ("DATABASE_URL", "postgres://lab:first#second@127.0.0.1/lab", "first"),
        ("REDIS_URL", "redis://:only-a-password@127.0.0.1", "only-a-password"),
        ("TACOMET_EMAIL_URL", "smtp+tls://me@example.org:letters@127.0.0.1:587", "letters"),
        ("PROLIFIC_TOKEN", "two\nlines+/", r"two\nlines+/"),
        ("PROLIFIC_TOKEN", "a+b/c=d+e/f=g", "a%2Bb%2Fc%3Dd%2Be%2Ff%3Dg"),
        ("OPENAI_CUSTOM_HEADERS", "A: b\nX-Gateway: open-sesame", "open-sesame"),
        ("TACOMET_WEBHOOK_CHAT_URL", "http://127.0.0.1/in/T01/B02/xyzzy", "in/T01/B02/xyzzy"),
    ],
)
def test_a_configured_secret_goes_wherever_it_stands(monkeypatch, name, value, secret):
    assert secret in redact(f"it said '{secret}' twice")
    monkeypatch.setenv(name, value)
    assert redact(f"it said '{secret}' twice") == "it said '[hidden]' twice"


def test_the_secret_key_goes(settings):
    assert redact(f"x{settings.SECRET_KEY}x") == "x[hidden]x"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("to redis://:a@b@host:6379/0: refused", "to redis://:[hidden]@host:6379/0: refused"),
        ("GET /studies/?workerId=A1&x=2 failed", "GET /studies/?[hidden] failed"),
        ("host=db password='a b' user=lab", "host=db password=[hidden] user=lab"),
        ("{'Authorization': 'Token abc', 'A': 1}", "{'Authorization': '[hidden]', 'A': 1}"),
        ("Cookie: tacomet_session=abc123", "Cookie: tacomet_session=[hidden]"),
        ("DETAIL:  Key (token)=(abc) already exists.", "DETAIL:  Key (token)=[hidden]"),
        pytest.param(f"with {new_secret('tacomet_')[0]}.", "with tacomet_[hidden].", id="a token"),
        (f"for {Signer(key='k', sep='.').sign('ABC')} only", "for ABC.[hidden] only"),
    ],
)
def test_what_is_shaped_like_a_secret_goes(text, shown):
    assert redact(text) == shown


def _routes(patterns, above=""):
    for each in patterns:
        route = above + str(each.pattern)
        yield from _routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


def test_every_address_that_admits_its_holder_goes():
    admitting = re.compile(r"<(?:\w+:)?(?:token|signed|key|secret)>")
    routes = [r for r in _routes(import_module("config.urls").urlpatterns) if admitting.search(r)]
    assert len(routes) >= 8
    for route in routes:
        path = "/" + re.sub(r"<.*?>", "1", admitting.sub("c0ffee", route))
        assert "c0ffee" not in redact(f"Forbidden: {path}, from next={quote(path, '')}"), route


@pytest.mark.parametrize(
    "text",
    [
        'File "/srv/lab/celery/task/trace.py", line 43, in tacomet_run',
        "s3://lab/models/0123456789abcdef01234567 is missing",
        "Send a token as `Bearer TOKEN`. Is pad_token=None? See http://127.0.0.1:8000/jobs/12/.",
        "Run `tacomet serve` for 1 of 10 tests, as me@example.org.",
    ],
)
def test_plain_messages_stay_whole(monkeypatch, text):
    monkeypatch.setenv("DATABASE_URL", "postgres://tacomet:tacomet@127.0.0.1/lab")
    monkeypatch.setenv("TACOMET_STORAGE_KEY_ID", "tacomet")
    monkeypatch.setenv("OPENAI_API_KEY", "1")
    monkeypatch.setenv("PROLIFIC_TOKEN", "test")
    assert redact(text) == text


@given(st.text(), st.text(st.characters(codec="utf-8"), min_size=1), st.text())
def test_no_password_in_an_address_survives(before, password, after):
    address = f"postgres://lab:{quote('Zq8' + password, '')}@127.0.0.1/lab"
    assert "Zq8" not in redact(f"{before} {address} {after}")
