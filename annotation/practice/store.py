"""Keeping records across restarts. They live in memory, and SQLite gets each one that changes."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Record:
    id: str


class Store:
    def __init__(self, file: Path | None) -> None:
        self._lock, self._depth = threading.RLock(), 0
        self._changed: dict[tuple[str, str], Record | None] = {}
        self._db: sqlite3.Connection | None = None
        if file is not None:
            file.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(file, check_same_thread=False)
            # Without a sync for each commit, the log still survives a killed process.
            self._db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS record (kind, id, fields, PRIMARY KEY (kind, id))"
            )

    def load[R: Record](self, kind: type[R]) -> dict[str, R]:
        """Oldest first."""
        if self._db is None:
            return {}
        query = "SELECT id, fields FROM record WHERE kind = ? ORDER BY rowid"
        rows = self._db.execute(query, [kind.__name__])
        return {key: kind(**json.loads(fields)) for key, fields in rows}

    def rows(self) -> Iterator[tuple[str, str, str]]:
        """Every record as it is stored, oldest first, and as of one moment."""
        assert self._db is not None
        return self._db.execute("SELECT kind, id, fields FROM record ORDER BY rowid")

    def add_rows(self, rows: Iterable[Sequence[str]]) -> None:
        assert self._db is not None
        with self._db:
            self._db.executemany("INSERT INTO record VALUES (?, ?, ?)", rows)

    def save[R: Record](self, record: R) -> R:
        self._changed[type(record).__name__, record.id] = record
        return record

    def delete(self, record: Record) -> None:
        self._changed[type(record).__name__, record.id] = None

    @contextmanager
    def change(self) -> Iterator[None]:
        """One thread at a time. What is saved inside is written when the outermost block ends."""
        with self._lock:
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
                if not self._depth and self._changed:
                    self._write()

    def close(self) -> None:
        with self._lock:
            if self._db is not None:
                self._db.close()
                self._db = None

    def _write(self) -> None:
        if self._db is not None:
            with self._db:
                for key, record in self._changed.items():
                    if record is None:
                        self._db.execute("DELETE FROM record WHERE kind = ? AND id = ?", key)
                    else:
                        self._db.execute(
                            "INSERT INTO record VALUES (?, ?, ?)"
                            " ON CONFLICT (kind, id) DO UPDATE SET fields = excluded.fields",
                            (*key, json.dumps(vars(record))),
                        )
        self._changed.clear()
