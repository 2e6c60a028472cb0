"""Handles on what the server stores."""

from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

from tacomet.client.connection import Connection, Facts
from tacomet.client.jobs import Job
from tacomet.client.tables import Table
from tacomet.errors import InputError

_MORE_THAN_ITSELF = ("dependents", "is_peoples_work", "jobs_cancelled")


class Thing:
    """`facts` is what the server said of it last."""

    collection: ClassVar[str]

    def __init__(self, connection: Connection, facts: Facts) -> None:
        self._connection, self.facts = connection, facts
        self.id: int = facts["id"]
        self._path = f"/{self.collection}/{self.id}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"

    @classmethod
    def made_by(cls, connection: Connection, job: Facts) -> Job[Self]:
        return Job(connection, job, lambda result: cls(connection, result).refresh())

    @property
    def name(self) -> str:
        return str(self.facts["name"])

    @property
    def url(self) -> str:
        """Its page on the dashboard."""
        return str(self.facts["url"])

    def refresh(self) -> Self:
        return self._do("GET", "")

    def rename(self, name: str) -> Self:
        return self._do("PATCH", "", {"name": name})

    def archive(self, archived: bool = True) -> Self:
        return self._do("PATCH", "", {"archived": archived})

    def deletion(self) -> Facts:
        """What deleting it would take with it, and free."""
        return dict(self._connection.call("GET", f"{self._path}/deletion"))

    def delete(self, seen: Facts | None = None) -> Job[None]:
        """If other things, answers or checkpoints would go too, pass the `deletion` you read."""
        plan = seen or self.deletion()
        if not (seen or plan["objections"]) and any(plan[key] for key in _MORE_THAN_ITSELF):
            raise InputError(
                f"More than {self.name} would be lost. Read .deletion(), and pass it to .delete()."
            )
        job = self._connection.call("DELETE", self._path, digest=plan["digest"])
        return Job(self._connection, job, lambda _: None)

    def _do(self, method: str, part: str, body: Any = None) -> Self:
        self.facts = self._connection.call(method, self._path + part, body)
        return self


class Dataset(Thing):
    collection = "datasets"

    def rows(self) -> Table:
        return Table(self._connection, f"{self._path}/rows")


class Model(Thing):
    collection = "models"

    def losses(self) -> Table:
        return Table(self._connection, f"/jobs/{self.facts['job_id']}/losses")


class Generations(Thing):
    collection = "generations"

    def rows(self) -> Table:
        return Table(self._connection, f"{self._path}/rows")

    def evaluate(self, *, encoder: str | None = None, layer: int | None = None) -> Job[Facts]:
        """With BERTScore: `gen_ref` and `inner`."""
        body = {"encoder": encoder, "layer": layer}
        job = self._connection.call("POST", f"{self._path}/evaluate", body)
        return Job(self._connection, job, dict)

    def estimate(self, judge: Model | str) -> Job[Facts]:
        """A model's guess at what the interval study would find."""
        job = self._connection.call("POST", f"{self._path}/estimates", {"judge": judge})
        return Job(self._connection, job, dict)


class Report(Thing):
    """With `rehearsal`, its figures are from simulated answers."""

    collection = "reports"

    def results(self, *, rehearsal: bool = False) -> Facts:
        return dict(self._connection.call("GET", f"{self._path}/results", rehearsal=rehearsal))

    def table(self, *, rehearsal: bool = False) -> Table:
        """A row a system."""
        return Table(self._connection, f"{self._path}/file", rehearsal=rehearsal, format="jsonl")

    def save(self, path: str | PathLike[str], *, rehearsal: bool = False) -> Path:
        """As .tex, .md, .html, a table file or a .zip release bundle, by the name's ending."""
        kind = Path(path).suffix.lower().removeprefix(".")
        return self._connection.save(f"{self._path}/file", path, format=kind, rehearsal=rehearsal)


class Experiment(Thing):
    collection = "experiments"

    def edit(self, text: str) -> Self:
        return self._do("PUT", "/definition", {"text": text})

    def attach(self, key: str, file: str | PathLike[str]) -> Self:
        """`key` is one of `facts["files"]`, such as `data: train.jsonl`."""
        files = {key: self._connection.upload(file)}
        return self._do(
            "PUT", "/definition", {"text": self.refresh().facts["text"], "files": files}
        )

    def clone(self) -> Experiment:
        return Experiment(self._connection, self._connection.call("POST", f"{self._path}/clone"))

    def run(self, *, confirm: bool = False) -> Job[Facts]:
        """The result has its `steps`, and the `id` and `name` of its report.

        One that calls an outside endpoint needs `confirm`, which is of the text in `facts`.
        """
        query = f"?confirm={self.facts['digest']}" if confirm else ""
        return Job(self._connection, self._connection.spend(f"{self._path}/run{query}"), dict)
