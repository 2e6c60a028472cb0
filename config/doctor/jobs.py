"""The broker and the workers: that a job which is asked for will be run."""

import socket
import sqlite3
from datetime import timedelta

from django.conf import settings
from kombu.exceptions import OperationalError
from redis import RedisError

from config.doctor.findings import Findings, cause, failure, ok, warning
from config.monitoring import probes
from config.monitoring.queues import queue_states
from tacomet.errors import counted
from worker.models import Job
from worker.presence import live_workers

_QUICK_QUEUES = (Job.Queue.DEFAULT, Job.Queue.INTERACTIVE)
_LONG_FOR_A_QUICK_JOB = timedelta(minutes=10)


def check_broker() -> Findings:
    try:
        probes.broker()
    except sqlite3.Error as error:
        yield failure(
            f"broker.sqlite3 in the home cannot be read: {cause(error)}",
            "Stop the server and delete that file. No job is lost by that.",
        )
    except (OperationalError, RedisError) as error:
        yield failure(
            f"Redis cannot be used: {cause(error)}",
            "Start Redis, or correct the host and password in REDIS_URL.",
        )
    else:
        yield ok("The one in the home is used." if probes.has_own_broker() else "Redis answers.")


def check_workers() -> Findings:
    probes.connect_to_database()
    for name, workers, waiting, longest_wait in queue_states():
        start = (
            f"Run `tacomet worker --queue {name}`, or `tacomet serve`."
            if name in Job.Queue.values
            else "Run `tacomet worker --queue models` on a host with enough GPUs."
        )
        if workers and name in _QUICK_QUEUES and longest_wait > _LONG_FOR_A_QUICK_JOB:
            minutes = longest_wait // timedelta(minutes=1)
            yield warning(
                f"A job has waited {minutes:,} minutes in the {name} queue.",
                f"Give it a worker of its own: `tacomet worker --queue {name}`.",
            )
        elif workers:
            yield ok(f"The {name} queue has {counted(workers, 'worker')}.")
        elif waiting:
            yield failure(f"The {name} queue has {counted(waiting, 'job')} and no worker.", start)
        else:
            yield warning(f"The {name} queue has no worker.", start)
    if others := sorted({worker.host for worker in live_workers()} - {socket.gethostname()}):
        there = f"There are workers on {', '.join(others)}"
        if probes.has_own_broker():
            yield warning(f"{there}, and the broker is a file.", "Set REDIS_URL on every host.")
        if not settings.STORAGE_URL:
            yield warning(
                f"{there}, and files are kept in this host's home.",
                "Set TACOMET_STORAGE_URL on every host, unless all of them mount that folder.",
            )
