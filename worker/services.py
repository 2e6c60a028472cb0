"""Making, sending, cancelling, resuming and recovering jobs."""

import logging
import socket
from collections.abc import Collection, Mapping
from datetime import timedelta
from functools import partial
from typing import Any

import psutil
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.access import audit, require
from accounts.models import Project, Role
from accounts.stored import lock_names
from tacomet.errors import InputError
from tacomet.hashing import hash_value
from worker import notices
from worker.kinds import JobKind, kind_named
from worker.models import Job
from worker.storage import scratch_key, store

logger = logging.getLogger(__name__)

SILENT_FOR_TOO_LONG = timedelta(seconds=90)  # longer than a wait for SQLite's write lock
DELIVERED_WITHIN = timedelta(seconds=10)
MOST_TIMES_LOST = 5  # a job that exhausts memory would otherwise kill workers for ever


@transaction.atomic
def request_job(
    project: Project,
    kind: JobKind,
    title: str,
    arguments: Mapping[str, Any],
    *,
    routine: bool = False,
    spends: bool = False,
) -> Job:
    """A job for this work, to be passed to `send` or `run_to_end`.

    If the same work is unfinished, that job is the one: it goes on from its checkpoint. A routine
    job replaces its finished forerunner, which would otherwise bury the list of jobs.
    """
    lock_names(project)
    key = hash_value([kind.name, arguments])
    same = Job.objects.filter(project=project, key=key, state__in=[*Job.ACTIVE, *Job.RESUMABLE])
    if job := same.first():
        return resume(job) if job.is_resumable else job
    if routine:
        Job.objects.filter(project=project, key=key, state=Job.State.DONE).delete()
    elif kind.queue != Job.Queue.INTERACTIVE:
        audit("job.started", project, name=title)
    return Job.objects.create(
        project=project,
        kind=kind.name,
        title=title,
        arguments=dict(arguments),
        key=key,
        queue=kind.queue,
        spends=spends,
        sent_at=timezone.now(),
    )


def forget_all_but_latest(jobs: QuerySet[Job], kept: int) -> None:
    """For jobs whose result is only looked at once."""
    old = jobs.exclude(state__in=Job.ACTIVE).values_list("pk", flat=True)[kept:]
    Job.objects.filter(pk__in=list(old)).delete()


def send(job: Job) -> Job:
    """Wake a worker. If the broker is down, the job waits in its row until one looks for it."""
    transaction.on_commit(partial(_send_message, job.pk, job.queue))
    return job


def _send_message(job_id: int, queue: str) -> None:
    from kombu.exceptions import OperationalError

    from worker.celery import run_job  # deferred: it imports this module, and is slow to import

    Job.objects.filter(pk=job_id).update(sent_at=timezone.now())
    try:
        run_job.apply_async([job_id], queue=queue, retry=False)
    except OperationalError as error:
        logger.warning("Job %s waits, since the broker cannot be reached: %s", job_id, error)


@transaction.atomic
def resume(job: Job) -> Job:
    job = Job.objects.select_for_update().get(pk=job.pk)
    if not job.is_resumable:
        raise InputError(f"Job {job.pk} is {job.state}. Only a stopped or failed job can resume.")
    if job.spends:
        require(Role.OWNER, job.project, "resume paid work")
    job.state, job.cancel_requested, job.times_lost = Job.State.QUEUED, False, 0
    job.error, job.input_at_fault = "", False
    job.finished_at, job.sent_at = None, timezone.now()
    job.save()
    audit("job.resumed", job.project, name=job.title)
    return job


@transaction.atomic
def cancel(job: Job) -> None:
    """End a job and its steps for good. A running one stops at its next report of progress."""
    job = Job.objects.select_for_update().get(pk=job.pk)
    if job.state == Job.State.DONE:
        raise InputError(f"Job {job.pk} is already done.")
    if not kind_named(job.kind).cancellable:
        raise InputError(f"{job} cannot be cancelled, since that would leave it half done.")
    job.cancel_requested = True
    if job.state != Job.State.RUNNING:
        _end_cancelled(job)
    job.save()
    audit("job.cancelled", job.project, name=job.title)
    for step in job.steps.select_for_update().exclude(state=Job.State.DONE):
        cancel(step)


def _end_cancelled(job: Job) -> None:
    job.state, job.finished_at = Job.State.CANCELLED, timezone.now()
    transaction.on_commit(lambda: store().remove(scratch_key(job.pk)), robust=True)


def recover_lost_jobs() -> list[Job]:
    """Put back in the queue each job whose process has died or gone silent, and return those."""
    running = Job.objects.filter(state=Job.State.RUNNING)
    recovered = (_recover(job) for job in running if _is_lost(job))
    return [job for job in recovered if job and job.state == Job.State.QUEUED]


def _is_lost(job: Job) -> bool:
    if job.heartbeat_at is None or job.heartbeat_at < timezone.now() - SILENT_FOR_TOO_LONG:
        return True
    if job.host != socket.gethostname():
        return False
    try:
        return psutil.Process(job.pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@transaction.atomic
def _recover(seen: Job) -> Job | None:
    job = Job.objects.select_for_update().get(pk=seen.pk)
    if job.state != Job.State.RUNNING or not _is_lost(job):
        return None
    job.times_lost += 1
    job.seconds_left = None
    if job.cancel_requested:
        _end_cancelled(job)
    elif job.times_lost >= MOST_TIMES_LOST:
        job.state, job.finished_at = Job.State.FAILED, timezone.now()
        job.error = (
            f"Its process was lost {job.times_lost} times. The machine may be out of memory."
        )
        notices.job_ended(job, job.state)
    else:
        job.state = Job.State.QUEUED
    job.save()
    job.log.create(text="The process that ran this job was lost.")
    return job


def resend_waiting_jobs(queues: Collection[str]) -> None:
    """For an idle worker: a job that still waits on its queues has lost its message."""
    overdue = Q(sent_at__lt=timezone.now() - DELIVERED_WITHIN) | Q(sent_at=None)
    for job in Job.objects.filter(overdue, state=Job.State.QUEUED, queue__in=queues).order_by("id"):
        send(job)


def describe(job: Job) -> dict[str, Any]:
    fields = ("title", "kind", "state", "phase", "done", "total", "seconds_left", "result", "error")
    return {"job": job.pk} | {name: getattr(job, name) for name in fields}
