"""A running job's link with its row: progress goes out, and the order to stop comes in."""

import logging
import threading
import time
from contextlib import AbstractContextManager
from typing import Any

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from tacomet.progress import Interrupted
from worker.models import Job, LossPoint
from worker.repeating import repeating

logger = logging.getLogger(__name__)

_BEAT_SECONDS = 0.5


class Cancelled(BaseException):
    """The user has cancelled the job."""


class ClaimLost(BaseException):
    """The job was given up for lost and belongs to another attempt now."""


class Heartbeat:
    """The Progress of one attempt. `advance` never waits for the database; a thread writes."""

    def __init__(self, job: Job, stopping: threading.Event) -> None:
        self.job, self.stopping = job, stopping
        self._position: dict[str, Any] = {}
        self._phase_began = ("", 0, 0.0)  # the phase, how much was done then, and when
        self._losses: list[tuple[int, float]] = []
        self._has_missed_a_beat = False
        self._stop_with: type[BaseException] | None = None

    def claimed_row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=Job.State.RUNNING)

    def advance(self, phase: str, done: int, total: int, *, loss: float | None = None) -> None:
        now = time.monotonic()
        if self._phase_began[0] != phase:
            self._phase_began = (phase, done, now)
        _, done_then, then = self._phase_began
        left = (total - done) * (now - then) / (done - done_then) if done > done_then else None
        self._position = {"phase": phase, "done": done, "total": total, "seconds_left": left}
        if loss is not None:
            self._losses.append((done, loss))
        self.stop_if_asked()

    def log(self, message: str) -> None:
        self.reconnect_if_lost()
        self.job.log.create(text=message)

    def reconnect_if_lost(self) -> None:
        """So that a database that restarted while the job computed does not cost it the attempt."""
        if self._has_missed_a_beat and connection.connection and not connection.in_atomic_block:
            self._has_missed_a_beat = False
            if not connection.is_usable():
                connection.close()

    def stop_if_asked(self) -> None:
        self.reconnect_if_lost()
        if self._stop_with:
            raise self._stop_with
        if self.stopping.is_set():
            raise Interrupted

    def beating(self) -> AbstractContextManager[None]:
        return repeating(self._try_to_beat, _BEAT_SECONDS)

    def _try_to_beat(self) -> None:
        try:
            self._beat()
        except (DatabaseError, InterfaceError) as error:
            logger.warning("Job %s missed a heartbeat: %s", self.job.pk, error)
            self._has_missed_a_beat = True
            connection.close()

    def _beat(self) -> None:
        losses = self._losses[:]
        with transaction.atomic():
            if not self.claimed_row().update(heartbeat_at=timezone.now(), **self._position):
                self._stop_with = ClaimLost
                return
            if self.claimed_row().filter(cancel_requested=True).exists():
                self._stop_with = Cancelled
            points = (LossPoint(job=self.job, step=step, loss=loss) for step, loss in losses)
            LossPoint.objects.bulk_create(points, ignore_conflicts=True)  # a resume repeats steps
        del self._losses[: len(losses)]
