"""Pages that are worked out from every answer: kept until those change, and redone by a worker.

Only pages read a snapshot. Commands and downloads always work from the rows themselves.
"""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from django.utils import timezone
from django.utils.module_loading import import_string

from accounts.models import Stored
from tacomet.hashing import hash_value
from worker.kinds import JobKind
from worker.models import Job, Snapshot
from worker.services import request_job, send

if TYPE_CHECKING:
    from worker.running import Publish, Run

REFRESH = JobKind("refresh", "worker.snapshots.refresh_job", Job.Queue.DEFAULT, quiet=True)

# In rows read. With nothing older to show, a page is worth a few seconds' wait.
ROWS_UNNOTICED, ROWS_WORTH_WAITING_FOR = 10_000, 100_000


@dataclass(frozen=True)
class Costly(ABC):
    """A subclass's fields are ids and flags, so that a job can make it again."""

    @property
    @abstractmethod
    def subject(self) -> Stored: ...

    @abstractmethod
    def stamp(self) -> object:
        """Quick to find, and its repr differs whenever the result of `work_out` could."""

    @abstractmethod
    def rows_to_read(self) -> int: ...

    @abstractmethod
    def work_out(self) -> Any:
        """As JSON."""

    @property
    def arguments(self) -> dict[str, Any]:
        return {"kind": f"{self.__module__}.{type(self).__name__}", "fields": asdict(self)}


class Latest(NamedTuple):
    content: Any  # None until it has been worked out once
    taken_at: datetime | None
    refresh: Job | None = None  # if the content is out of date, the job that will replace it


def latest(work: Costly) -> Latest:
    stamp = _stamp(work)
    kept = Snapshot.objects.filter(key=hash_value(work.arguments)).first()
    if kept and kept.stamp == stamp:
        return Latest(kept.content, kept.taken_at)
    if work.rows_to_read() <= (ROWS_UNNOTICED if kept else ROWS_WORTH_WAITING_FOR):
        taken = _take(work, stamp)
        return Latest(taken.content, taken.taken_at)
    title = f"Bring the page of {work.subject} up to date"
    job = request_job(work.subject.project, REFRESH, title, work.arguments, routine=True)
    if job.state == Job.State.QUEUED:
        send(job)
    return Latest(kept.content, kept.taken_at, job) if kept else Latest(None, None, job)


def forget_all() -> None:
    """For a server that starts, since it may be a new release that shows things otherwise."""
    Snapshot.objects.all().delete()


def refresh_job(run: Run, kind: str, fields: dict[str, Any]) -> Publish:
    work: Costly = import_string(kind)(**fields)
    _take(work, _stamp(work))
    return lambda: {"page": work.subject.get_absolute_url()}


def _stamp(work: Costly) -> str:
    return hash_value(repr(work.stamp()))


def _take(work: Costly, stamp: str) -> Snapshot:
    """The stamp is from before the work, so a change meanwhile leaves the snapshot out of date."""
    facts = {"project": work.subject.project, "stamp": stamp, "taken_at": timezone.now()}
    facts["content"] = work.work_out()
    return Snapshot.objects.update_or_create(key=hash_value(work.arguments), defaults=facts)[0]
