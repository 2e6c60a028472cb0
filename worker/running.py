"""Running a job. Workers on either broker and commands in the foreground all come through here."""

import errno
import logging
import os
import socket
import threading
import traceback
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Concatenate

from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import F
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.module_loading import import_string

from accounts.access import acting
from tacomet.errors import InputError, OutOfReach, TacometError
from tacomet.progress import Interrupted
from worker import recovery, routing, services
from worker.heartbeat import Cancelled, ClaimLost, Heartbeat
from worker.kinds import kind_named
from worker.models import Job
from worker.redacting import redact
from worker.storage import scratch_key, store

logger = logging.getLogger(__name__)

Publish = Callable[[], dict[str, Any]]

_WAITS_FOR_GPU = "Waiting for a GPU that another job is using."


class _NeedsAnotherWorker(BaseException):
    """A step needs more GPUs than its job was routed for, so the whole job is routed again."""


class Run(Heartbeat):
    """What a job function is given. `queues` are its worker's, and a command has none."""

    def __init__(self, job: Job, stopping: threading.Event, queues: Collection[str]) -> None:
        super().__init__(job, stopping)
        self.queues = queues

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
            if must_move := self._is_for_other_gpus(job):
                self.claimed_row().update(
                    gpus=max(job.gpus, self.job.gpus), needs_gpu=job.needs_gpu or self.job.needs_gpu
                )
        if must_move:
            raise _NeedsAnotherWorker
        job = run_to_end(job, self.stopping, self.queues)
        if job.state == Job.State.CANCELLED:
            raise Cancelled
        if job.state not in (Job.State.DONE, Job.State.FAILED):
            raise Interrupted
        return result_of(job)

    def _is_for_other_gpus(self, step: Job) -> bool:
        """Even if this host has them: two jobs that each held one could wait for ever."""
        wants_more = step.gpus > self.job.gpus or step.needs_gpu > self.job.needs_gpu
        return bool(self.queues) and wants_more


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
    job: Job, stopping: threading.Event | None = None, queues: Collection[str] = ()
) -> Job:
    """Run the job in this process or, if another one has it or its GPU, wait for that."""
    stopping = stopping or threading.Event()
    waiting = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED)
    while True:
        recovery.recover_lost_jobs()
        was_run = attempt(job.pk, stopping, queues)
        waiting.update(sent_at=timezone.now())  # or an idle worker would take it for forgotten
        job.refresh_from_db()
        if not job.is_active:
            return job
        if stopping.wait(recovery.patience_with(job).total_seconds() if was_run else 0.5):
            if not queues and waiting.update(state=Job.State.STOPPED):
                job.refresh_from_db()
            return job


@acting(None)  # in the foreground too, what a job does is not a person's doing
def attempt(job_id: int, stopping: threading.Event, queues: Collection[str]) -> bool:
    """Claim the job and run it. One that is not waiting is left alone, so repeats are harmless."""
    job = _claim(job_id)
    if job is None:
        return False
    run = Run(job, stopping, queues)
    try:
        _log(job)
        with run.beating():
            run.advance("Starting", 0, 0)
            publish: Publish = import_string(kind_named(job.kind).function)(run, **job.arguments)
        run.reconnect_if_lost()
        with transaction.atomic():
            run.hold_claim()
            _end(run, Job.State.DONE, "", result=publish())
    except ClaimLost:
        logger.warning("Job %s was taken over by another process.", job.pk)
    except Cancelled:
        _end(run, Job.State.CANCELLED, "Cancelled.")
    except _NeedsAnotherWorker:
        _end(run, Job.State.QUEUED, "The next step waits for its GPUs.", sent_at=None)
    except Interrupted, KeyboardInterrupt:
        stopping.set()
        state = Job.State.QUEUED if queues else Job.State.STOPPED
        _end(run, state, "Interrupted. It can go on from where it was.", sent_at=None)
    except Exception as error:
        _fail(run, error)
    return True


def _claim(job_id: int) -> Job | None:
    now, waiting = timezone.now(), Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    with transaction.atomic():
        if not waiting.update(
            state=Job.State.RUNNING,
            attempt=F("attempt") + 1,
            host=socket.gethostname(),
            pid=os.getpid(),
            started_at=Coalesce("started_at", now),
            heartbeat_at=now,
        ):
            return None
        if routing.hold_gpus(job := Job.objects.get(pk=job_id)):
            return job
        transaction.set_rollback(True)
    if waiting.exclude(phase=_WAITS_FOR_GPU).update(phase=_WAITS_FOR_GPU):
        job.log.create(text=_WAITS_FOR_GPU)
    return None


def _fail(run: Run, error: Exception) -> None:
    is_outage = _is_outage(error)
    if isinstance(error, TacometError):
        message, summary = "Failed.", str(error)
    elif is_outage:
        message, summary = "Failed.", f"{type(error).__name__}: {str(error).partition('\n')[0]}"
    else:
        message = traceback.format_exc()
        summary = f"{type(error).__name__}: {error} (the log of job {run.job.pk} has the traceback)"
    if not isinstance(error, InputError):  # which quotes only the user's own words
        message, summary = redact(message), redact(summary)
    if isinstance(error, DatabaseError | InterfaceError):
        connection.close()
    if is_outage and run.queues:
        _set_back(run, summary)
    else:
        at_fault = isinstance(error, InputError) and not is_outage
        _end(run, Job.State.FAILED, message, error=summary, input_at_fault=at_fault)


def _is_outage(error: Exception) -> bool:
    # By its text, since torch and safetensors wrap a full disk's error in their own.
    is_full = os.strerror(errno.ENOSPC) in str(error)
    return is_full or isinstance(error, OutOfReach | OperationalError | InterfaceError)


def _once_the_database_is_back[**P](
    write: Callable[Concatenate[Run, P], None],
) -> Callable[Concatenate[Run, P], None]:
    """A worker waits, or the job would seem to run until its silence was noticed."""

    def patiently(run: Run, /, *args: P.args, **kwargs: P.kwargs) -> None:
        while True:
            try:
                return write(run, *args, **kwargs)
            except OperationalError, InterfaceError:
                if not run.queues or connection.in_atomic_block or run.stopping.wait(1):
                    raise
                connection.close()

    return patiently


@_once_the_database_is_back
@transaction.atomic
def _set_back(run: Run, /, error: str) -> None:
    if job := run.claimed_row().select_for_update().first():
        run.log(f"Held up. {error}")
        recovery.set_back(job, error)
        _log(job)


@_once_the_database_is_back
@transaction.atomic
def _end(run: Run, /, state: Job.State, message: str, **fields: Any) -> None:
    if job := run.claimed_row().select_for_update().first():
        vars(job).update(fields)
        services.end(job, state)
        if message := "Cancelled." if job.cancel_requested else message:
            run.log(message)
        _log(job)


def _log(job: Job) -> None:
    facts = {"job": job.pk, "kind": job.kind, "state": str(job.state)}
    logger.info("Job %s (%s) is %s.", *facts.values(), extra=facts)
