"""The way in. Further keywords of a step are its settings, named as in an experiment file."""

import os
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import httpx

from tacomet.client.connection import Connection, Facts, Source
from tacomet.client.jobs import Job
from tacomet.client.studies import Study
from tacomet.client.tables import Table
from tacomet.client.things import Dataset, Experiment, Generations, Model, Report, Thing
from tacomet.errors import InputError, quoted
from tacomet.judgements import Kind
from tacomet.languages import Language

_USUAL_URL = "http://127.0.0.1:8000"


class Lab:
    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        """By default from TACOMET_URL and TACOMET_TOKEN, which keeps the token out of notebooks."""
        if not (token := token or os.environ.get("TACOMET_TOKEN")):
            raise InputError("Give a token, or set TACOMET_TOKEN. Make one under Settings.")
        url = url or os.environ.get("TACOMET_URL") or _USUAL_URL
        self._connection = Connection(url, token, transport)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.http.close()

    def __repr__(self) -> str:
        return f"<Lab at {self._connection.url}>"

    def get[T: Thing](self, kind: type[T], name: str) -> T:
        for facts in self._connection.every(f"/{kind.collection}", name=name) if name else ():
            return kind(self._connection, facts).refresh()
        raise InputError(f"None of the {kind.collection} is named {quoted(name)}.")

    def every[T: Thing](self, kind: type[T], *, archived: bool = False) -> list[T]:
        found = self._connection.every(f"/{kind.collection}", archived=archived)
        return [kind(self._connection, facts) for facts in found]

    def job(self, number: int) -> Job[Facts]:
        return Job(self._connection, self.call("GET", f"/jobs/{number}"), dict)

    def import_dataset(
        self,
        source: Source,
        *,
        name: str,
        split: Literal["train", "test"] | None = None,
        language: Language | None = None,
        columns: Mapping[str, str] = {},
    ) -> Dataset:
        """An existing dataset's name adds its other split."""
        body = {"name": name, "split": split, "language": language, "columns": dict(columns)}
        return self._make(Dataset, "", file=self.upload(source), **body)

    def fetch_dataset(self, release: str, *, name: str | None = None) -> Job[Dataset]:
        return self._start(Dataset, "/fetch", release=release, name=name)

    def train(
        self,
        dataset: Dataset | str,
        *,
        base: Model | str,
        name: str,
        preset: Literal["authors"] | None = None,
        **settings: Any,
    ) -> Job[Model]:
        body = {"base": base, "name": name, "preset": preset, "settings": settings}
        return self._start(Model, "", dataset=dataset, **body)

    def generate(
        self, model: Model | str, dataset: Dataset | str, *, name: str, **settings: Any
    ) -> Job[Generations]:
        body = {"model": model, "dataset": dataset, "name": name, "settings": settings}
        return self._start(Generations, "", **body)

    def import_generations(
        self,
        source: Source,
        *,
        name: str,
        dataset: Dataset | str | None = None,
        language: Language | None = None,
        columns: Mapping[str, str] = {},
    ) -> Generations:
        body = {"name": name, "dataset": dataset, "language": language, "columns": dict(columns)}
        return self._make(Generations, "/import", file=self.upload(source), **body)

    def make_study(
        self,
        generations: Sequence[Generations | str],
        task: Literal["interval", "validity"],
        *,
        name: str,
        **settings: Any,
    ) -> Study:
        return self._make(
            Study, "", generations=generations, task=task, name=name, settings=settings
        )

    def make_table_study(
        self,
        table: Source,
        task: Kind | PathLike[str],
        *,
        name: str,
        asking: Mapping[str, Any] = {},
        **settings: Any,
    ) -> Study:
        """`task` is a task file's Path, or the kind of the one question that `asking` gives."""
        given = task if isinstance(task, str) and not task.endswith(".toml") else self.upload(task)
        body = {"task": given, "name": name, "asking": dict(asking), "settings": settings}
        return self._make(Study, "/table", file=self.upload(table), **body)

    def report(
        self,
        generations: Sequence[Generations | str] = (),
        *,
        studies: Sequence[Study | str] = (),
        rankings: Sequence[int | str] = (),
        name: str | None = None,
        published: bool = False,
    ) -> Report:
        body = {"studies": studies, "rankings": rankings, "name": name, "published": published}
        return self._make(Report, "", generations=generations, **body)

    def make_experiment(self, file: str | PathLike[str]) -> Experiment:
        """From a TOML file that has a name. `attach` adds the files that it names."""
        return self._make(Experiment, "", text=Path(file).read_text("utf-8-sig"))

    def upload(self, source: Source) -> int:
        """Its id, for a `call` that takes a file."""
        return self._connection.upload(source)

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """Any route of /api/docs, such as call("POST", "/rankings", {...})."""
        return self._connection.call(method.upper(), path, body, **query)

    def spend(self, path: str, body: Any = None, *, key: str | None = None) -> Any:
        """Any route that needs an idempotency key."""
        return self._connection.spend(path, body, key)

    def table(self, path: str, **query: Any) -> Table:
        """Any route that gives a table."""
        return Table(self._connection, path, **query)

    def _make[T: Thing](self, kind: type[T], part: str, /, **body: Any) -> T:
        return kind(self._connection, self.call("POST", f"/{kind.collection}{part}", body))

    def _start[T: Thing](self, kind: type[T], part: str, /, **body: Any) -> Job[T]:
        return kind.made_by(self._connection, self.call("POST", f"/{kind.collection}{part}", body))
