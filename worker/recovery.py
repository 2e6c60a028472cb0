"""Finding the jobs that have lost their process or their message.

No host's clock is compared with another's, since one that is wrong would stop or strand every job.
"""

import socket
import time
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

import psutil
from django.db import transaction
from django.db.models import Count, Sum
from django.utils import timezone

from worker import routing, services
from worker.models import Job

SILENT_FOR_TOO_LONG = 90.0  # seconds; longer than a wait for SQLite's write lock
MOST_TIMES_LOST = 5  # a job that exhausts memory would otherwise kill workers for ever
_LOOKED_AWAY = 30.0  # seconds. The database was down, so no job could be heard.
_A_FEW_BEATS = timedelta(seconds=2)
_DELIVERED_WITHIN = timedelta(seconds=10)


class _Silence(NamedTuple):
    """Of one job, by this process's own stopwatch."""

    last_beat: datetime | None
    began: float
    looked: float


_silences: dict[int, _Silence] = {}


def recover_lost_jobs() -> list[Job]:
    """Put back in the queue each job whose process has died or gone silent, and return those."""
    global _silences
    running = list(Job.objects.filter(state=Job.State.RUNNING).defer("arguments"))
    _silences = silences = {job.pk: _silence_of(job) for job in running}
    recovered = (
        _recover(job)
        for job in running
        if silences[job.pk].looked - silences[job.pk].began > SILENT_FOR_TOO_LONG or _has_died(job)
    )
    return [job for job in recovered if job and job.state == Job.State.QUEUED]


def _silence_of(job: Job) -> _Silence:
    now, known = time.monotonic(), _silences.get(job.pk)
    if known and known.last_beat == job.heartbeat_at and now - known.looked < _LOOKED_AWAY:
        return known._replace(looked=now)
    return _Silence(job.heartbeat_at, now, now)


def _has_died(job: Job) -> bool:
    if job.host != socket.gethostname():
        return False
    if job.heartbeat_at and abs(timezone.now() - job.heartbeat_at) < _A_FEW_BEATS:
        return False  # it may be on another host of the same name
    try:
        return psutil.Process(job.pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@transaction.atomic
def _recover(seen: Job) -> Job | None:
    unchanged = Job.objects.filter(state=Job.State.RUNNING, heartbeat_at=seen.heartbeat_at)
    if job := unchanged.select_for_update().filter(pk=seen.pk).first():
        job.log.create(text="The process that ran this job was lost.")
        set_back(
            job, f"Its process was lost {MOST_TIMES_LOST} times. The machine may be out of memory."
        )
    return job


def set_back(job: Job, error: str) -> None:
    """Queue a locked job again or, if it keeps getting no further, fail it with that error."""
    steps = job.steps.aggregate(done=Sum("done", default=0), count=Count("pk"))
    if (reached := job.done + steps["done"] + steps["count"]) > job.furthest:
        job.furthest, job.times_lost = reached, 0
    job.times_lost += 1
    if job.times_lost < MOST_TIMES_LOST:
        job.sent_at = timezone.now()
        services.end(job, Job.State.QUEUED)
    else:
        job.error = error
        services.end(job, Job.State.FAILED)


def patience_with(job: Job) -> timedelta:
    """How long a queued job is left alone. It doubles, to outlast a short outage."""
    return _DELIVERED_WITHIN * (1 << max(0, job.times_lost - 1))


def resend_waiting_jobs(queues: Collection[str]) -> None:
    """For an idle worker: a job that it could run, and that still waits, has lost its message."""
    now, served = timezone.now(), routing.served_queues()
    for job in Job.objects.filter(state=Job.State.QUEUED).defer("arguments").order_by("id"):
        is_overdue = job.sent_at is None or abs(now - job.sent_at) > patience_with(job)
        if is_overdue and routing.queue_for(job, served) in queues:
            services.send(job)
