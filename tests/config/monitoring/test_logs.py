import io
import json
import logging
import os
import re
import subprocess
import sys

import pytest

from accounts.sign_in import issue_link
from config.monitoring import logs
from config.monitoring.json_logs import Json

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.any_database]


@pytest.fixture(params=[logs.Text, Json])
def log(request, monkeypatch, caplog):
    """What the product's own handler writes, at the level of a service."""
    handler = logging.getHandlerByName("stderr")
    monkeypatch.setattr(handler, "stream", written := io.StringIO())
    monkeypatch.setattr(handler, "formatter", request.param())
    monkeypatch.setattr(handler, "level", logging.INFO)
    caplog.set_level(logging.INFO, "config")
    return written.getvalue


def test_a_request_is_one_line_with_its_route_and_never_its_address(site, log):
    link = issue_link("http://localhost")
    reply = site().get(f"{link}?workerId=W123", headers={"X-Request-ID": "forged"})
    (line,) = log().splitlines()
    assert f"GET /sign-in/<slug:token>/ {reply.status_code} " in line
    assert reply.headers["X-Request-ID"] in line
    assert not re.search(f"{link.split('/')[-2]}|W123|forged", line)


def test_django_s_own_complaints_lose_the_address(site, log):
    assert site().post("/reset/MQ/c0ffee/").status_code == 403
    assert "CSRF cookie not set" in log()
    assert "c0ffee" not in log()


def test_a_failure_has_its_request_s_id_and_no_key(site, log, monkeypatch, settings):
    def fail(token):
        raise RuntimeError(f"redis://:hunter2@host and {settings.SECRET_KEY}")

    monkeypatch.setattr("annotation.views.link.as_planned", fail)
    reply = site().get("/task/c0ffee/decade.5ecre7/")
    assert reply.status_code == 500
    assert log().count(reply.headers["X-Request-ID"]) == 2
    assert "RuntimeError: redis://:[hidden]@host and [hidden]" in log()
    assert not re.search("c0ffee|5ecre7", log())


def _python(code, **env):
    start = "from config.startup import load_django; load_django(); import logging\n"
    command = [sys.executable, "-c", start + code]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True).stderr


def test_all_that_a_service_writes_is_json_without_secrets():
    code = """
import os, threading, warnings
token = os.environ["PROLIFIC_TOKEN"]
logging.getLogger("worker.running").info("Done.", extra={"job": 7, "kind": [token]})
logging.getLogger("httpx").info("a library's chatter")
logging.getLogger("kombu").warning("too few %s %s", token)
warnings.warn(token)
(thread := threading.Thread(target=int, args=[token])).start()
thread.join()
raise KeyError(token)
"""
    written = _python(code, TACOMET_LOG_FORMAT="json", PROLIFIC_TOKEN="made-up-token")
    job, *others = map(json.loads, written.splitlines())
    assert job.keys() == {"time", "level", "logger", "message", "process", "job", "kind"}
    assert (job["level"], job["logger"], job["job"]) == ("INFO", "worker.running", 7)
    assert [line["level"] for line in others] == ["WARNING", "WARNING", "ERROR", "CRITICAL"]
    assert others[-1]["traceback"].endswith("KeyError: '[hidden]'")
    assert "made-up-token" not in written


def test_a_terminal_gets_only_warnings():
    code = "log = logging.getLogger('worker.running'); log.info('a'); log.warning('b')"
    assert re.fullmatch(r"\S+Z WARNING worker.running: b\n", _python(code))


@pytest.mark.parametrize("name", ["LOG_FORMAT", "LOG_LEVEL", "METRICS_TOKEN"])
def test_a_wrong_setting_is_named(name):
    assert f"InputError: TACOMET_{name} " in _python("", **{f"TACOMET_{name}": "loud"})
