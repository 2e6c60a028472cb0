"""A table on the server, which is read when it is asked for."""

import json
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tacomet.client.connection import Connection, Facts

if TYPE_CHECKING:
    from datasets import Dataset
    from pandas import DataFrame


class Table:
    def __init__(self, connection: Connection, path: str, **query: Any) -> None:
        self._connection, self._path, self._query = connection, path, query
        self._columns: list[str] = []

    def __iter__(self) -> Iterator[Facts]:
        """Row by row as they arrive, so the table need not fit in memory."""
        with self._connection.reading("GET", self._path, params=self._query) as reply:
            self._columns, rest = json.loads(reply.headers.get("X-Columns", "[]")), b""
            # Not iter_lines, which also breaks at separators that a text may hold.
            for piece in reply.iter_bytes():
                lines, _, rest = (rest + piece).rpartition(b"\n")
                yield from json.loads(b"[%b]" % lines.replace(b"\n", b","))

    def to_pandas(self) -> DataFrame:
        """Text stays text, so `007` and `NA` come as they were written."""
        import pandas

        return pandas.DataFrame(self._by_column())

    def to_dataset(self) -> Dataset:
        """For Hugging Face. A column that mixes numbers and text becomes text, as Arrow needs."""
        from datasets import Dataset

        columns = self._by_column()
        for name, cells in columns.items():
            if len({isinstance(cell, str) for cell in cells if cell is not None}) > 1:
                columns[name] = [None if cell is None else str(cell) for cell in cells]
        return Dataset.from_dict(columns)

    def save(self, path: str | PathLike[str]) -> Path:
        """As .jsonl, .csv, .tsv or .xlsx, by the name's ending."""
        kind = Path(path).suffix.lower().removeprefix(".")
        return self._connection.save(self._path, path, **self._query | {"format": kind})

    def _by_column(self) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = {}
        for row in self:
            for name, cell in row.items():
                columns.setdefault(name, []).append(cell)
        return columns or {name: [] for name in self._columns}
