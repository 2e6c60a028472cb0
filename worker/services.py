"""Making, sending, ending, cancelling and resuming jobs."""

import logging
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.access import audit, require
from accounts.models import Project, Role
from accounts.stored import lock_names
from tacomet.errors import InputError
from tacomet.hashing import hash_value
from worker import notices, routing
from worker.kinds import JobKind, kind_named
from worker.models import Job
from worker.storage import scratch_key, store

logger = logging.getLogger(__name__)


@transaction.atomic
def request_job(
    project: Project,
    kind: JobKind,
    title: str,
    arguments: Mapping[str, Any],
    *,
    routine: bool = False,
    spends: bool = False,
    gpus: int = 1,
    needs_gpu: bool = False,
) -> Job:
    """A job for this work, to be passed to `send` or `run_to_end`.

    If the same work is unfinished, that job is the one: it goes on from its checkpoint. A routine
    job replaces its finished forerunner, which would otherwise bury the list of jobs.
    `gpus` and `needs_gpu` are for work of the models queue.
    """
    lock_names(project)
    key = hash_value([kind.name, arguments])
    same = Job.objects.filter(project=project, key=key, state__in=Job.UNFINISHED)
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
        gpus=gpus if kind.queue == Job.Queue.MODELS else 0,
        needs_gpu=needs_gpu,
        spends=spends,
        sent_at=timezone.now(),
    )


def forget_all_but_latest(jobs: QuerySet[Job], kept: int) -> None:
    """For jobs whose result is only looked at once."""
    old = jobs.exclude(state__in=Job.ACTIVE).values_list("pk", flat=True)[kept:]
    Job.objects.filter(pk__in=list(old)).delete()


def send(job: Job) -> Job:
    """Wake a worker. If the broker is down, the job waits in its row until one looks for it."""
    transaction.on_commit(lambda: _send_message(job), robust=True)
    return job


def _send_message(job: Job) -> None:
    from kombu.exceptions import OperationalError

    from worker.celery import run_job  # deferred: it imports this module, and is slow to import

    queue = routing.queue_for(job, routing.served_queues() if job.gpus else ())
    Job.objects.filter(pk=job.pk).update(queue=queue, sent_at=timezone.now())
    try:
        run_job.apply_async([job.pk], queue=queue, retry=False)
    except OperationalError as error:
        logger.warning("Job %s waits, since the broker cannot be reached: %s", job.pk, error)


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
    if job.state == Job.State.RUNNING:
        job.save()
    else:
        end(job, Job.State.CANCELLED)
    audit("job.cancelled", job.project, name=job.title)
    for step in job.steps.select_for_update().exclude(state=Job.State.DONE):
        cancel(step)


def end(job: Job, state: Job.State) -> None:
    """Save a locked job as no longer running."""
    job.state = Job.State.CANCELLED if job.cancel_requested else state
    job.finished_at = None if job.state == Job.State.QUEUED else timezone.now()
    job.seconds_left = None
    job.save()
    if job.state in (Job.State.DONE, Job.State.FAILED):
        notices.job_ended(job, job.state)
    if job.state in (Job.State.DONE, Job.State.CANCELLED):
        job.parts.all().delete()
        transaction.on_commit(lambda: store().remove(scratch_key(job.pk)), robust=True)


def describe(job: Job) -> dict[str, Any]:
    fields = ("title", "kind", "state", "phase", "done", "total", "seconds_left", "result", "error")
    return {"job": job.pk} | {name: getattr(job, name) for name in fields}
