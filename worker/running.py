"""Running a job. Workers on either broker and commands in the foreground all come through here."""

import logging
import os
import socket
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import F
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.module_loading import import_string

from accounts.access import acting
from tacomet.errors import InputError, TacometError
from tacomet.progress import Interrupted
from worker import notices, services
from worker.heartbeat import Cancelled, ClaimLost, Heartbeat
from worker.kinds import kind_named
from worker.models import Job
from worker.storage import scratch_key, store

logger = logging.getLogger(__name__)

Publish = Callable[[], dict[str, Any]]


class Run(Heartbeat):
    """What a job function is given."""

    def __init__(self, job: Job, stopping: threading.Event, *, in_worker: bool) -> None:
        super().__init__(job, stopping)
        self._in_worker = in_worker

    @property
    def scratch(self) -> Path:
        return store().path_of(scratch_key(self.job.pk))

    def hold_claim(self) -> None:
        """Until the transaction ends, the job is neither cancelled nor taken over."""
        job = self.claimed_row().select_for_update().first()
        if job is None:
            raise ClaimLost
        if job.cancel_requested:
            raise Cancelled

    def step(self, request: Callable[[], Job]) -> dict[str, Any]:
        """Run another job here, as part of this one, and return its result."""
        self.advance("", 0, 0)
        with transaction.atomic():  # a step never exists without the parent that can cancel it
            self.hold_claim()
            job = request()
            Job.objects.filter(pk=job.pk).update(parent=self.job)
        job = run_to_end(job, self.stopping, in_worker=self._in_worker)
        if job.state == Job.State.CANCELLED:
            raise Cancelled
        if job.state not in (Job.State.DONE, Job.State.FAILED):
            raise Interrupted
        return result_of(job)


def give_way() -> None:
    """For a process that runs models. Annotators' pages come first on a shared machine."""
    os.nice(10)


def result_of(job: Job) -> dict[str, Any]:
    if job.state == Job.State.DONE:
        return dict(job.result)
    if job.state == Job.State.FAILED:
        raise (InputError if job.input_at_fault else TacometError)(job.error)
    raise TacometError(f"Job {job.pk} is {job.state}.")


def run_to_end(
    job: Job, stopping: threading.Event | None = None, *, in_worker: bool = False
) -> Job:
    """Run the job in this process or, if another one has it, wait for that."""
    stopping = stopping or threading.Event()
    while True:
        services.recover_lost_jobs()
        attempt(job.pk, stopping, in_worker=in_worker)
        job.refresh_from_db()
        if not job.is_active or stopping.wait(0.5):
            return job


@acting(None)  # in the foreground too, what a job does is not a person's doing
def attempt(job_id: int, stopping: threading.Event, *, in_worker: bool) -> None:
    """Claim the job and run it. One that is not waiting is left alone, so repeats are harmless."""
    job = _claim(job_id)
    if job is None:
        return
    run = Run(job, stopping, in_worker=in_worker)
    try:
        with run.beating():
            run.advance("Starting", 0, 0)
            publish: Publish = import_string(kind_named(job.kind).function)(run, **job.arguments)
        with transaction.atomic():
            run.hold_claim()
            _end(run, Job.State.DONE, "", result=publish())
    except ClaimLost:
        logger.warning("Job %s was taken over by another process.", job.pk)
    except Cancelled:
        _end(run, Job.State.CANCELLED, "Cancelled.")
    except Interrupted, KeyboardInterrupt:
        stopping.set()
        state = Job.State.QUEUED if in_worker else Job.State.STOPPED
        _end(run, state, "Interrupted. It can go on from where it was.", sent_at=None)
    except TacometError as error:
        at_fault = isinstance(error, InputError)
        _end(run, Job.State.FAILED, "Failed.", error=str(error), input_at_fault=at_fault)
    except Exception as error:
        if isinstance(error, DatabaseError | InterfaceError):
            connection.close()
        summary = f"{type(error).__name__}: {error} (the log of job {job.pk} has the traceback)"
        _end(run, Job.State.FAILED, traceback.format_exc(), error=summary)


@transaction.atomic
def _claim(job_id: int) -> Job | None:
    now = timezone.now()
    claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
        state=Job.State.RUNNING,
        attempt=F("attempt") + 1,
        host=socket.gethostname(),
        pid=os.getpid(),
        started_at=Coalesce("started_at", now),
        heartbeat_at=now,
    )
    return Job.objects.get(pk=job_id) if claimed else None


@transaction.atomic
def _end(run: Run, state: Job.State, message: str, **fields: Any) -> None:
    job = run.claimed_row().select_for_update().first()
    if job is None:
        return
    if job.cancel_requested:
        state, message = Job.State.CANCELLED, "Cancelled."
    finished_at = None if state == Job.State.QUEUED else timezone.now()
    run.claimed_row().update(state=state, finished_at=finished_at, seconds_left=None, **fields)
    if message:
        run.log(message)
    if state in (Job.State.DONE, Job.State.FAILED):
        notices.job_ended(job, state)
    if state in (Job.State.DONE, Job.State.CANCELLED):
        transaction.on_commit(lambda: store().remove(scratch_key(job.pk)), robust=True)
