"""The kinds of job that apps declare."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from django.utils.module_loading import import_string

from worker.models import Job

_KINDS: dict[str, JobKind] = {}


@dataclass(frozen=True)
class JobKind:
    """`function` is a dotted path, imported only by the process that runs the job.

    It is called as `function(run, **arguments)`, works out of sight, and returns a function that
    publishes the work and gives the job's result. That one runs in the transaction that marks the
    job done, so a job publishes exactly once however often it is started.

    `due`, also a dotted path, is asked every few seconds for the jobs of this kind to run now.
    Nobody is told when a `quiet` job is done, only when it fails.
    """

    name: str
    function: str
    queue: Job.Queue
    due: str = ""
    quiet: bool = False
    cancellable: bool = True

    def __post_init__(self) -> None:
        _KINDS[self.name] = self


def kind_named(name: str) -> JobKind:
    return _KINDS[name]


def due_jobs(queues: Collection[str]) -> Iterator[Job]:
    for kind in _KINDS.values():
        if kind.due and kind.queue in queues:
            yield from import_string(kind.due)()
