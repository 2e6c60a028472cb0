"""Waiting for work that the server's workers do."""

from collections.abc import Callable

from tacomet.client.connection import Connection, Facts, warn_of
from tacomet.client.tables import Table
from tacomet.client.watching import Position, watch
from tacomet.errors import TacometError
from tacomet.intervals import describe_seconds


class JobFailed(TacometError):
    """It failed, was stopped or was cancelled. Unless it was cancelled, it can be resumed."""


class Job[T]:
    """It goes on if the notebook is interrupted or closed. `Lab.job` finds it again by its id."""

    def __init__(self, connection: Connection, facts: Facts, finish: Callable[[Facts], T]) -> None:
        self._connection, self._finish = connection, finish
        self.id: int = facts["job"]
        self.title: str = facts["title"]
        self._path = f"/jobs/{self.id}"

    def __repr__(self) -> str:
        return f"<Job {self.id}: {self.title}>"

    def status(self) -> Facts:
        return dict(self._connection.call("GET", self._path))

    def wait(self, *, timeout: float | None = None, progress: bool = True) -> T:
        """What the job made. After `timeout` seconds: TimeoutError, and the job goes on."""
        facts = watch(self.title, self.status, _position, timeout=timeout, progress=progress)
        if facts["state"] != "done":
            raise JobFailed(facts["error"] or f"{self.title} is {facts['state']}.")
        warn_of(facts["result"])
        return self._finish(facts["result"])

    def log(self) -> list[str]:
        return [line["text"] for line in self._connection.every(f"{self._path}/log")]

    def losses(self) -> Table:
        return Table(self._connection, f"{self._path}/losses")

    def cancel(self) -> None:
        self._connection.call("POST", f"{self._path}/cancel")

    def resume(self) -> Job[T]:
        self._connection.call("POST", f"{self._path}/resume")
        return self


def _position(job: Facts) -> Position:
    if job["state"] not in ("queued", "running"):
        return Position(job["state"] == "done", 1, job["state"], is_over=True)
    facts = job["step"] or job
    parts = [facts["phase"] or "waiting for a worker"]
    if facts["total"]:
        parts.append(f"{facts['done']:,} of {facts['total']:,}")
    if facts["seconds_left"] is not None:
        parts.append(f"{describe_seconds(round(facts['seconds_left']))} left")
    if job["loss"] is not None:
        parts.append(f"loss {job['loss']:.3f}")
    return Position(facts["done"], facts["total"], ", ".join(parts), is_over=False)
