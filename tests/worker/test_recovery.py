import errno
import os
import subprocess
import sys
import threading
from datetime import timedelta

import psycopg
import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from tacomet.errors import OutOfReach
from tests.support.lab import eventually
from worker import recovery, services
from worker.kinds import JobKind
from worker.models import Job
from worker.running import attempt, run_to_end

pytestmark = pytest.mark.django_db(transaction=True)

KIND = JobKind("held up", f"{__name__}.held_up", Job.Queue.DEFAULT)
OUTAGES = {
    "database": OperationalError("server closed the connection"),
    "store": OutOfReach("The files cannot be reached"),
    "disk": OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)),
}


def held_up(run, by, times):
    if run.job.attempt <= times:
        raise OUTAGES[by]
    return lambda: {"page": "/"}


def request(project, by="store", times=0):
    return services.request_job(project, KIND, "Held up", {"by": by, "times": times})


@pytest.fixture
def stopwatch(monkeypatch):
    """Lets time pass for the sweep, which looks every `step` seconds."""
    now = [0.0]
    monkeypatch.setattr(recovery, "time", type("Time", (), {"monotonic": lambda: now[0]}))
    monkeypatch.setattr(recovery, "_silences", {})

    def let_pass(seconds, step=10, between=lambda: None):
        found = recovery.recover_lost_jobs()
        for _ in range(seconds // step):
            now[0] += step
            between()
            found += recovery.recover_lost_jobs()
        return found

    return let_pass


def run_elsewhere(clock_off=timedelta(), **facts):
    beat = timezone.now() + clock_off
    Job.objects.update(**{"state": "running", "host": "elsewhere", "heartbeat_at": beat} | facts)


def test_a_dead_process_of_this_host_is_noticed_at_once(project):
    job = run_to_end(request(project))
    a_moment_ago = timezone.now() - timedelta(seconds=3)
    Job.objects.update(state="running", heartbeat_at=a_moment_ago)
    assert recovery.recover_lost_jobs() == []  # this process is alive
    (dead := subprocess.Popen([sys.executable, "-c", ""])).wait()
    Job.objects.update(pid=dead.pid, heartbeat_at=timezone.now())
    assert recovery.recover_lost_jobs() == []  # it beats, so another host has this one's name
    Job.objects.update(heartbeat_at=a_moment_ago)
    assert recovery.recover_lost_jobs() == [job]


@pytest.mark.parametrize("hours", [-30, 0, 30])
def test_silence_is_judged_whatever_the_other_hosts_clock_says(project, stopwatch, hours):
    job, off = request(project), timedelta(hours=hours)
    run_elsewhere(off)
    assert stopwatch(300, between=lambda: run_elsewhere(off)) == []
    assert stopwatch(80) == []
    assert stopwatch(20) == [job]


def test_time_in_which_nobody_could_look_is_not_silence(project, stopwatch):
    request(project)
    run_elsewhere()
    assert stopwatch(600, step=600) == []


def test_a_job_fails_only_if_it_is_lost_again_and_again_at_one_place(project, stopwatch):
    job = request(project)
    for done in range(1, 10):
        run_elsewhere(done=done)
        assert stopwatch(100) == [job]
    for _ in range(recovery.MOST_TIMES_LOST - 1):
        run_elsewhere()
        stopwatch(100)
    assert "lost 5 times" in Job.objects.get(state="failed").error


@pytest.mark.parametrize("by", OUTAGES)
def test_a_worker_tries_again_after_an_outage_but_not_for_ever(project, by):
    brief, lasting = request(project, by, times=2), request(project, by, times=99)
    for job in (brief, lasting) * 6:
        attempt(job.pk, threading.Event(), ["default"])
        job.refresh_from_db()
    assert (brief.state, brief.attempt, brief.error) == ("done", 3, "")
    assert (lasting.state, lasting.attempt) == ("failed", recovery.MOST_TIMES_LOST)
    assert str(OUTAGES[by]) in lasting.error


def test_a_command_says_at_once_what_is_out(project):
    job = run_to_end(request(project, "store", times=1))
    assert (job.state, job.error) == ("failed", "The files cannot be reached")


@pytest.mark.parametrize(("hours", "is_sent"), [(-1, True), (0, False), (1, True)])
def test_a_lost_message_is_sent_again_also_after_the_clock_went_back(project, hours, is_sent):
    request(project)
    Job.objects.update(sent_at=(then := timezone.now() + timedelta(hours=hours)))
    recovery.resend_waiting_jobs(["default"])
    assert (Job.objects.get().sent_at != then) == is_sent


def computes_through_a_restart(run):
    if connection.vendor == "sqlite":  # which has no server to restart
        return lambda: {"page": "/"}
    others = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
    others += " WHERE datname = current_database() AND pid <> pg_backend_pid()"
    eventually(Job.objects.filter(phase="Starting").exists)  # the heartbeat has its connection
    with psycopg.connect(**connection.get_connection_params()) as operator:
        operator.execute(others)
    eventually(lambda: run._has_missed_a_beat)
    return lambda: {"page": "/"}


def test_a_job_that_only_computes_outlives_a_restart_of_the_database(project):
    kind = JobKind("computes", f"{__name__}.computes_through_a_restart", Job.Queue.DEFAULT)
    job = run_to_end(services.request_job(project, kind, "Compute", {}))
    assert (job.state, job.attempt) == ("done", 1)
