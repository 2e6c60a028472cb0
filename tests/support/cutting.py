"""Cutting a job off at one of its queries, and then letting it go on as a worker would."""

import threading
from contextlib import suppress

from django.db import Error, OperationalError, connection

from worker import services
from worker.models import Job
from worker.running import attempt, run_to_end


class Killed(BaseException):
    """Raised by that query and by all later ones, so that no handler can write anything."""


def kill(query, at):
    if query >= at:
        raise Killed


def drop(query, at):
    if query == at and connection.vendor == "sqlite":  # which has no connection to lose
        raise OperationalError("disk I/O error")
    if query == at:
        connection.connection.close()


def run_cut(job, cut=None, at=0):
    """Returns the ended job, and how many queries its first attempt began."""
    queries = 0

    def count(execute, *given):
        nonlocal queries
        queries += 1
        if cut and queries > 3:  # once it is claimed
            cut(queries - 3, at)
        return execute(*given)

    with suppress(Killed, Error), connection.execute_wrapper(count):
        attempt(job.pk, threading.Event(), queues=())
    connection.close()
    Job.objects.filter(state="running").update(state="queued")  # as the sweep does
    job.refresh_from_db()
    return run_to_end(services.resume(job) if job.is_resumable else job), queries - 3
