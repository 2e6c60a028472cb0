"""Splitting a job's work into parts, which other workers help with.

The parts are the same however many workers there are, so the result is too. The job's own worker
does whatever nobody else has taken, so it never waits for a helper to start.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from tacomet.hashing import hash_value
from tacomet.progress import PartOf, Progress
from worker import recovery, routing, services
from worker.kinds import JobKind
from worker.models import Job, Part
from worker.presence import live_workers
from worker.running import Publish, Run

_LOOK_SECONDS = 0.5


@dataclass(frozen=True)
class Work:
    """Ready to be done, with its model loaded."""

    sizes: list[int]  # of the parts, in the units of its progress
    setup: Any  # as JSON: the device, versions and all else that could change a result
    do: Callable[[int, Progress], Any]  # gives a part's result as JSON, by its number


def share(run: Run, work: Work, helping: JobKind) -> list[Any]:
    """The result of each part. A job of the kind `helping` must call `lend_a_hand`."""
    if len(work.sizes) == 1:
        return [work.do(0, run)]
    parts, setup = run.job.parts.all(), hash_value(work.setup)
    with transaction.atomic():
        run.hold_claim()
        parts.exclude(setup=setup).delete()  # from an earlier attempt, on another kind of worker
        new = (Part(job=run.job, number=n, setup=setup) for n in range(len(work.sizes)))
        Part.objects.bulk_create(new, ignore_conflicts=True)
    while (left := parts.filter(result__isnull=True).count()) > 0:
        _ask_for_help(run, helping, setup, most=left - 1)
        if not _do_a_part(run, run.job, work):
            run.advance("Waiting for other workers", len(work.sizes) - left, len(work.sizes))
            recovery.recover_lost_jobs()
            run.stopping.wait(_LOOK_SECONDS)
    with transaction.atomic():
        helpers = run.job.steps.select_for_update()
        for helper in helpers.filter(state__in=[Job.State.QUEUED, *Job.RESUMABLE]):
            if helper.attempt:
                services.cancel(helper)
            else:
                helper.delete()  # it was never needed
    return list(parts.values_list("result", flat=True))


def lend_a_hand(run: Run, job_id: int, prepare: Callable[[Job], Work]) -> Publish:
    job, done = Job.objects.get(pk=job_id), 0
    if _free_parts(run, job).exists():
        work = prepare(job)
        if job.parts.exclude(setup=hash_value(work.setup)).exists():
            run.log("This worker does not help: its device, libraries or copy of the model differ.")
        while _do_a_part(run, job, work):
            done += 1
    return lambda: {"name": job.title, "page": job.get_absolute_url(), "parts": done}


def _ask_for_help(run: Run, helping: JobKind, setup: str, *, most: int) -> None:
    """Not for a command: it would share its cores with the worker that `serve` runs beside it."""
    if not run.queues:
        return
    queue = routing.queue_for(run.job, routing.served_queues())
    others = sum(queue in worker.queues for worker in live_workers()) - 1
    for number in range(run.job.steps.filter(arguments__setup=setup).count(), min(others, most)):
        with transaction.atomic():
            run.hold_claim()
            helper = services.request_job(
                run.job.project,
                helping,
                f"Help with: {run.job.title}",
                {"job_id": run.job.pk, "setup": setup, "number": number},
                routine=True,
                needs_gpu=run.job.needs_gpu,
            )
            Job.objects.filter(pk=helper.pk).update(parent=run.job)
            services.send(helper)


def _free_parts(run: Run, job: Job) -> QuerySet[Part]:
    running = Job.objects.filter(state=Job.State.RUNNING).exclude(pk=run.job.pk)
    return job.parts.filter(Q(holder=None) | ~Q(holder__in=running), result__isnull=True)


def _do_a_part(run: Run, job: Job, work: Work) -> bool:
    free = _free_parts(run, job).filter(setup=hash_value(work.setup))
    with transaction.atomic():
        part = free.select_for_update(skip_locked=True).first()
        if part is None:
            return False
        part.holder = run.job
        part.save(update_fields=["holder"])
    finished = job.parts.filter(result__isnull=False).values_list("number", flat=True)
    before = sum(work.sizes[each] for each in finished)
    result = work.do(part.number, PartOf(run, before, work.sizes[part.number], sum(work.sizes)))
    Part.objects.filter(pk=part.pk).update(result=result)
    return True
