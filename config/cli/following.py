"""Running a job in the foreground, with its progress and log on standard error."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click
from django.db import DatabaseError
from django.db.models import F, Q
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from config.cli.output import Said
from tacomet.intervals import describe_seconds
from worker.kinds import kind_named
from worker.models import Job, LogLine
from worker.repeating import repeating
from worker.running import give_way, result_of, run_to_end
from worker.services import send

_LOOK_SECONDS = 0.25
_SECONDS_BETWEEN_LINES = 15  # where there is no terminal to draw a bar on


def run_job(job: Job, say: Callable[[dict[str, Any]], Said], *, queue: bool) -> Said:
    if queue:
        send(job)
        text = f"Queued as job {job.pk}. It runs while `tacomet serve` or `tacomet worker` does."
        return Said({"job": job.pk, "state": job.state}, text)
    if kind_named(job.kind).queue == Job.Queue.MODELS:
        give_way()
    display = _Display(job)
    with _stopping_on_signal() as stopping, display.bar, repeating(display.refresh, _LOOK_SECONDS):
        run_to_end(job, stopping)
    if stopping.is_set() and job.state != Job.State.DONE:
        click.echo(f"Job {job.pk} is {job.state}. To go on, give the same command again.", err=True)
        sys.exit(130)
    said = say(result_of(job))
    return Said(said.facts | {"job": job.pk}, said.text, said.warnings)


@contextmanager
def _stopping_on_signal() -> Iterator[threading.Event]:
    """The first Ctrl-C lets the job save its checkpoint. A second one does not wait."""
    stopping = threading.Event()

    def stop(*_: object) -> None:
        if stopping.is_set():
            raise KeyboardInterrupt
        stopping.set()

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stopping
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _Display:
    def __init__(self, job: Job) -> None:
        self._jobs = Job.objects.filter(Q(pk=job.pk) | Q(parent=job))
        self._log = LogLine.objects.filter(job__in=self._jobs)
        self._last_line = self._log.values_list("id", flat=True).last() or 0
        self._said = ("", 0.0)  # the phase last printed, and when
        self._console = Console(
            stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True
        )
        self.bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[position]}", markup=False),
            console=self._console,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task = self.bar.add_task("Starting", total=None, position="")

    def refresh(self) -> None:
        with suppress(DatabaseError):  # the job itself reports that
            self._refresh()

    def _refresh(self) -> None:
        for line in self._log.filter(id__gt=self._last_line):
            self._console.print(line.text)
            self._last_line = line.pk
        # A step before its parent, even one that is resumed and so is the older of the two.
        running = self._jobs.filter(state=Job.State.RUNNING)
        job = running.order_by(F("parent").desc(nulls_last=True)).first()
        if job is None or not job.phase:
            return
        position = f"{job.done:,} of {job.total:,}" if job.total else ""
        if job.seconds_left is not None:
            position += f", {describe_seconds(round(job.seconds_left))} left"
        if (loss := job.losses.order_by("step").last()) is not None:
            position += f", loss {loss.loss:.3f}"
        self.bar.update(
            self._task,
            description=job.phase,
            total=job.total or 1,
            completed=job.done,
            position=position,
        )
        phase, when = self._said
        if self.bar.disable and (
            phase != job.phase or time.monotonic() - when > _SECONDS_BETWEEN_LINES
        ):
            self._console.print(f"{job.phase}: {position}" if position else job.phase)
            self._said = job.phase, time.monotonic()
