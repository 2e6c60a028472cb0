import ssl
import subprocess
import threading
from contextlib import ExitStack
from wsgiref.simple_server import WSGIRequestHandler, make_server

import pytest

from config.monitoring import health, probes
from config.monitoring.handler import WatchedHandler
from tests.support.outages import CLOSED, move_database

pytestmark = pytest.mark.any_database


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def publish(settings, monkeypatch, tmp_path):
    """Serves an application at the public address, with TLS if a certificate's days are given."""
    monkeypatch.setattr(health, "SECONDS_TO_WAIT", 30)

    def serve(application, days=None, name="IP:127.0.0.1", trusted=True):
        server = stack.enter_context(make_server("127.0.0.1", 0, application, handler_class=_Quiet))
        if days:
            key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
            make = (
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a"
            )
            facts = ["-days", str(days), "-addext", f"subjectAltName={name}"]
            files = ["-keyout", key, "-out", certificate]
            subprocess.run([*make.split(), *facts, *files], check=True, capture_output=True)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
            if trusted:
                monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(server.shutdown)
        settings.PUBLIC_URL = f"http{'s' * bool(days)}://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("TACOMET_PUBLIC_URL", settings.PUBLIC_URL)

    with ExitStack() as stack:
        yield serve


@pytest.fixture(autouse=True)
def no_lasting_connections(monkeypatch):
    move_database(monkeypatch, CONN_MAX_AGE=0)


def test_this_installation_behind_a_good_certificate(examine, publish):
    publish(WatchedHandler(), days=90)
    certificate, answer = examine("address").splitlines()
    assert certificate == "ok: Its certificate is trusted, and good for 89 more days."
    assert answer.startswith("ok: https://127.0.0.1:")


@pytest.mark.parametrize(
    ("certificate", "begins", "names"),
    [
        ({"days": 3}, "warning: Its certificate", "2 more days"),
        ({"days": 90, "trusted": False}, "failure: Browsers will refuse", "self-signed"),
        ({"days": 90, "name": "DNS:localhost"}, "failure: Browsers will refuse", "mismatch"),
    ],
)
def test_a_poor_certificate(examine, publish, certificate, begins, names):
    publish(WatchedHandler(), **certificate)
    assert (said := examine("address")).startswith(begins)
    assert names in said


def test_a_proxy_with_nothing_behind_it(examine, publish):
    publish(lambda _, start: start("502 Bad Gateway", []) and [b"<html>"])
    assert "is not TaCOMET Lab (HTTP 502)" in examine("address")


def test_a_server_with_another_key(examine, publish, settings):
    handler, ours = WatchedHandler(), settings.SECRET_KEY

    def other(environ, start):
        settings.SECRET_KEY = ours[::-1]
        reply = handler(environ, start)
        settings.SECRET_KEY = ours
        return reply

    publish(other)
    assert "has another secret key" in examine("address")


def test_a_server_with_another_database(examine, publish, monkeypatch):
    def database():
        return "made on another day"

    with monkeypatch.context() as theirs:
        theirs.setattr(probes, "database", database)
        handler = WatchedHandler()
    publish(handler)
    assert "uses another database" in examine("address")


def test_a_server_that_has_lost_its_broker(examine, publish, settings):
    settings.CELERY_BROKER_URL = f"redis://{CLOSED}/0"
    publish(WatchedHandler())
    assert "cannot use its broker" in examine("address")


def test_a_server_that_refuses_the_name(examine, publish, settings):
    settings.ALLOWED_HOSTS = ["localhost"]
    publish(WatchedHandler())
    assert "sign-in page gives HTTP 400" in examine("address")


def test_silence_is_a_failure_only_at_a_public_address(examine, settings, monkeypatch):
    settings.PUBLIC_URL = f"http://{CLOSED}"
    assert examine("address").startswith("warning: No server is running")
    settings.PUBLIC_URL = "http://127.0.0.2:9"  # on loopback, but not by a name that says so
    monkeypatch.setenv("TACOMET_PUBLIC_URL", settings.PUBLIC_URL)
    monkeypatch.setenv("no_proxy", "*")
    plain, silent = examine("address").splitlines()
    assert plain.startswith("warning: http://127.0.0.2:9 has no TLS")
    assert silent.startswith("failure: http://127.0.0.2:9 does not answer")
