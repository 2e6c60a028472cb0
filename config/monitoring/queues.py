"""Who serves each queue and each GPU lane in use, and what waits in it."""

from datetime import timedelta
from typing import NamedTuple

from django.db.models import Case, Count, Max, When
from django.db.models.functions import Coalesce, Now

from worker.models import Job
from worker.presence import live_workers


class QueueState(NamedTuple):
    name: str
    workers: int
    waiting: int
    longest_wait: timedelta


def queue_states() -> list[QueueState]:
    # A job that has run before waits since it was put back, however old it is.
    since = Case(
        When(attempt=0, then="created_at"),
        default=Coalesce("sent_at", "heartbeat_at", "created_at"),
    )
    queued = Job.objects.filter(state=Job.State.QUEUED).order_by().values_list("queue")
    rows = queued.annotate(count=Count("id"), longest=Max(Now() - since))
    waits = {queue: (count, max(longest, timedelta())) for queue, count, longest in rows}
    workers = live_workers()
    lanes = {*waits, *(name for worker in workers for name in worker.queues)} - {*Job.Queue.values}
    return [
        QueueState(name, sum(name in w.queues for w in workers), *waits.get(name, (0, timedelta())))
        for name in (*Job.Queue.values, *sorted(lanes))
    ]
