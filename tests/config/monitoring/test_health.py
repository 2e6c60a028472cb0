import threading

import pytest

from config.monitoring import health, probes
from tests.support.outages import CLOSED, lose_database, silent_server, use_bucket

pytestmark = pytest.mark.django_db
ALL_UP = {"database": "ok", "broker": "ok", "storage": "ok"}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(health, "SECONDS_TO_WAIT", 30)


def test_a_proxy_may_ask_by_any_name_and_without_tls(site, settings):
    settings.SECURE_SSL_REDIRECT = True
    proxy = site("http://10.1.2.3:8000")
    assert proxy.get("/healthz").json() == {"status": "ok"}
    ready = proxy.get("/readyz")
    assert (ready.status_code, ready.json()) == (200, ALL_UP)
    assert ready.headers["Cache-Control"] == "no-store"
    assert (proxy.head("/readyz").content, proxy.post("/readyz").status_code) == (b"", 405)
    assert not proxy.get("/sign-in/").is_success


def test_without_a_database_it_is_alive_and_not_ready_and_then_recovers(site, monkeypatch, caplog):
    monkeypatch.setattr(health, "SECONDS_BETWEEN_PROBES", 0)
    proxy = site()
    with monkeypatch.context() as outage:
        lose_database(outage)
        assert proxy.get("/healthz").status_code == 200
        for _ in range(2):
            ready = proxy.get("/readyz")
            assert (ready.status_code, ready.json()) == (503, ALL_UP | {"database": "down"})
    assert caplog.text.count("The database is down") == 1
    assert proxy.get("/readyz").status_code == 200


def test_annotators_are_still_served_without_broker_and_bucket(site, settings, monkeypatch):
    settings.CELERY_BROKER_URL = f"redis://{CLOSED}/0"
    use_bucket(settings, monkeypatch, CLOSED)
    ready = site().get("/readyz")
    assert ready.status_code == 200
    assert ready.json() == {"database": "ok", "broker": "down", "storage": "down"}


def test_a_silent_store_gets_one_call_however_many_ask(site, settings, monkeypatch):
    monkeypatch.setattr(health, "SECONDS_TO_WAIT", 0.1)
    monkeypatch.setattr(health, "SECONDS_BETWEEN_PROBES", 0)
    calls, real = [], probes.broker

    def broker():
        calls.append(threading.current_thread())
        real()

    monkeypatch.setattr(probes, "broker", broker)
    with silent_server() as address:
        settings.CELERY_BROKER_URL = f"redis://{address}/0"
        proxy = site()
        assert {proxy.get("/readyz").json()["broker"] for _ in range(5)} == {"down"}
    assert len(calls) == 1


def test_an_answer_serves_for_a_while(site, monkeypatch):
    monkeypatch.setattr(health, "SECONDS_BETWEEN_PROBES", 600)
    proxy = site()
    assert proxy.get("/readyz").status_code == 200
    lose_database(monkeypatch)
    assert proxy.get("/readyz").status_code == 200
