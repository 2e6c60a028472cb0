import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import httpx
import psutil
import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from annotation.models import Bonus, Campaign
from config.monitoring import health, metrics, traffic
from tests.annotation.campaigns.conftest import server  # noqa: F401
from tests.support.lab import eventually
from tests.support.outages import lose_database
from tests.support.venue import Venue
from worker import presence
from worker.models import Job

TOKEN = "made-up-for-a-test"
KNOWN = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def watched(site, settings, monkeypatch, transactional_db):
    settings.METRICS_TOKEN = TOKEN
    monkeypatch.setenv("PROMETHEUS_MULTIPROC_DIR", "")
    monkeypatch.setattr(health, "SECONDS_TO_WAIT", 30)
    monkeypatch.setattr(metrics, "SECONDS_TO_WAIT", 30)
    return site()


def scraped(client):
    """Each figure, by its name and its labels' values in the order of the labels' names."""
    text = client.get("/metrics", headers=KNOWN).raise_for_status().text
    return {
        (
            each.name.removeprefix("tacomet_"),
            *dict(sorted(each.labels.items())).values(),
        ): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
    }


@pytest.mark.any_database
def test_without_a_token_set_there_are_no_metrics(site):
    assert site().get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404


@pytest.mark.any_database
def test_only_the_token_opens_them(watched):
    for sent in ("", "Bearer ", TOKEN, f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}"):
        reply = watched.get("/metrics", headers={"Authorization": sent})
        assert (reply.status_code, reply.content) == (401, b"")


@pytest.mark.any_database
def test_strangers_cannot_add_labels(watched):
    for number in range(3):
        watched.get(f"/task/c0ffee{number}/")
        watched.request(f"ODD{number}", f"/nowhere/{number}/")
    figures = scraped(watched)
    assert {key[1:]: n for key, n in figures.items() if key[0] == "requests_total"} == {
        ("GET", "/task/<slug:token>/", "404"): 3,
        ("other", "other", "404"): 3,
    }
    assert figures["request_seconds_count", "GET", "/task/<slug:token>/"] == 3


def test_jobs_and_workers(watched, project):
    def job(key, minutes, **fields):
        made = Job.objects.create(project=project, arguments={}, key=key, **fields)
        since = timezone.now() - timedelta(minutes=minutes)
        Job.objects.filter(pk=made.pk).update(created_at=since)

    job("waits", 10, queue="models", sent_at=timezone.now())
    job("resumed", 1000, queue="models", attempt=1, sent_at=timezone.now())
    job("failed", 1000, queue="default", state="failed")
    presence.report(["default"])
    figures = scraped(watched)
    assert (figures["jobs", "models", "queued"], figures["jobs", "default", "failed"]) == (2, 1)
    assert 599 < figures["job_wait_seconds", "models"] < 700
    assert figures["job_wait_seconds", "default"] == 0
    assert (figures["workers", "default"], figures["workers", "models"]) == (1, 0)


def test_answers_money_and_syncs_of_a_paid_study(watched, project, server):  # noqa: F811
    venue = Venue(project, server, "prolific")
    venue.launch()
    venue.begin().do()
    venue.sync()
    campaign, task = venue.campaign, venue.study.assignments.get()
    for state, cost in (("flagged", 120), ("sent", 35), ("paid", 999)):
        facts = {"amount": cost, "cost": cost, "needs_approval": False, "assignment": task}
        Bonus.objects.create(campaign=campaign, key=state, state=state, **facts)
    Campaign.objects.update(synced_at=timezone.now() - timedelta(hours=1), problems=["Down."])
    figures = scraped(watched)
    assert figures["answers",] == venue.study.answers.count() > 0
    assert min(campaign.paid, campaign.promised) > 0
    assert {key[1:]: amount for key, amount in figures.items() if key[0] == "money"} == {
        (campaign.currency, "live", "spent"): campaign.paid / 100,
        (campaign.currency, "live", "reserved"): campaign.promised / 100,
        (campaign.currency, "live", "unknown"): 0.35,
        (campaign.currency, "live", "flagged"): 1.2,
    }
    assert 3599 < figures["sync_age_seconds", "prolific", "live"] < 3700
    assert figures["sync_problems", "prolific", "live"] == 1


@pytest.mark.any_database
def test_an_outage_is_a_figure_and_not_an_error(watched, monkeypatch):
    lose_database(monkeypatch)
    figures = scraped(watched)
    assert (figures["store_up", "database"], figures["store_up", "storage"]) == (0, 1)
    assert 0 < figures["disk_free_bytes",] < figures["disk_size_bytes",]
    assert ("answers",) not in figures


@pytest.mark.end_to_end
@pytest.mark.any_database
def test_processes_are_summed_outlive_a_kill_and_restart_from_zero(lab):
    lab.env |= {"TACOMET_METRICS_TOKEN": TOKEN, "TACOMET_LOG_FORMAT": "json"}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", headers={"Connection": "close"})
    client.timeout, counted = 60, ("requests_total", "GET", "/sign-in/", "200")

    def is_up():
        with suppress(httpx.TransportError):
            return client.get("/healthz").is_success

    web = lab.start("web", "--port", port, "--workers", 2)
    eventually(is_up)
    first, second = eventually(lambda: len(c := psutil.Process(web.pid).children()) == 2 and c)
    for sleeping in (first, second):  # so that each has requests of its own
        sleeping.suspend()
        with ThreadPoolExecutor(4) as pool:
            assert all(reply.is_success for reply in pool.map(client.get, ["/sign-in/"] * 10))
        sleeping.resume()
    first.kill()
    assert scraped(client)[counted] == 20

    with socket.create_connection(("127.0.0.1", port)) as odd:
        odd.sendall(b"GET/task/c0ffee/5ecre7/\r\n\r\n")
        odd.recv(1)
    assert "GET/task/[hidden]" in web.output()
    assert all(line.startswith("{") for line in web.output().splitlines())
    assert "5ecre7" not in web.output()

    os.killpg(killed := web.pid, signal.SIGKILL)
    web.wait()
    web = lab.start("web", "--port", port, "--workers", 1)
    eventually(is_up)
    client.get("/sign-in/")
    assert scraped(client)[counted] == 1
    (folder,) = traffic._MEMORY.glob(f"tacomet-metrics-{web.pid}-*")
    assert not any(folder.parent.glob(f"tacomet-metrics-{killed}-*"))
    web.terminate()
    web.wait()
    assert not folder.exists()
