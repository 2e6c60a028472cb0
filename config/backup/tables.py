"""Whole tables out of either database and into either, with no model instances between.

A value is null, a number or a text. Times are UTC texts as Django keeps them in SQLite, truth
values are 0 and 1, and decimals and JSON stay texts, so that nothing is rounded.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import batched, chain

from django.apps import apps
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import AutoField, Model

from config.backup.archive import Row
from config.schema import Key

Kind = type[Model]

_ROWS_IN_A_FETCH, _ROWS_IN_A_STATEMENT = 500, 50
_AS_TEXT = "CAST({} AS text)"
_AS_IT_IS = ("AutoField", "IntegerField", "CharField", "TextField", "FloatField")
# What to select on SQLite and on PostgreSQL, by the field's type.
_SELECTED = {
    "BooleanField": ("{} + 0", "{}::int"),
    "DateTimeField": (
        _AS_TEXT,
        "replace(to_char({} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US'), '.000000', '')",
    ),
    "DecimalField": (_AS_TEXT, _AS_TEXT),
    "GenericIPAddressField": ("{}", "host({})"),
    "JSONField": ("{}", _AS_TEXT),
}


def kinds_at(loader: MigrationLoader, applied: Collection[Key]) -> dict[str, Kind]:
    """By table, as they were after these migrations."""
    if set(applied) >= set(loader.graph.nodes):
        return kinds_today()
    registry = loader.project_state([key for key in applied if key in loader.graph.nodes]).apps
    return _by_table(registry.get_models(include_auto_created=True))


def kinds_today() -> dict[str, Kind]:
    return _by_table(apps.get_models(include_auto_created=True))


def _by_table(kinds: Iterable[Kind]) -> dict[str, Kind]:
    return dict(sorted({kind._meta.db_table: kind for kind in kinds}.items()))


def columns_of(kind: Kind) -> dict[str, str]:
    """The type of each."""
    found = {}
    for field in kind._meta.local_concrete_fields:
        stored = field
        while stored.is_relation:
            stored = stored.target_field  # type: ignore[attr-defined]
        found[str(field.column)] = stored.get_internal_type()
    return found


def _quoted(name: str) -> str:
    return connection.ops.quote_name(name)


def _on_sqlite() -> bool:
    return connection.vendor == "sqlite"


def run(statement: str, *values: object) -> list[Row]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values or None)  # type: ignore[arg-type]
        return list(cursor.fetchall()) if cursor.description else []


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read inside sees one moment, and no writer waits. `atomic` would lock SQLite."""
    run("BEGIN DEFERRED" if _on_sqlite() else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    try:
        if not _on_sqlite() and (names := connection.introspection.table_names()):
            # A migration could rewrite a table, and then the snapshot would see it empty.
            run(f"LOCK TABLE {', '.join(map(_quoted, names))} IN ACCESS SHARE MODE")
        yield
    finally:
        if connection.is_usable():
            run("ROLLBACK")


def rows_of(kind: Kind) -> Iterator[Row]:
    """In the order of their keys. Call it inside `snapshot`."""
    selected = []
    for column, holds in columns_of(kind).items():
        form = "{}" if holds.endswith(_AS_IT_IS) else _SELECTED[holds][not _on_sqlite()]
        selected.append(form.format(_quoted(column)))
    table, key = _quoted(kind._meta.db_table), _quoted(str(kind._meta.pk.column))
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(selected)} FROM {table} ORDER BY {table}.{key}")
        while rows := cursor.fetchmany(_ROWS_IN_A_FETCH):
            yield from rows


def last_id(kind: Kind) -> int | None:
    if not isinstance(key := kind._meta.pk, AutoField):
        return None
    if _on_sqlite():
        found = run("SELECT seq FROM sqlite_sequence WHERE name = %s", kind._meta.db_table)
    else:
        ask = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
        found = run(ask, _quoted(kind._meta.db_table), key.column)
    return found[0][0] if found else None


def hand_out_ids_after(kind: Kind, used: int | None) -> None:
    if not isinstance(key := kind._meta.pk, AutoField):
        return
    table = kind._meta.db_table
    [[highest]] = run(f"SELECT max({_quoted(str(key.column))}) FROM {_quoted(table)}")
    if not (last := max(used or 0, highest or 0, last_id(kind) or 0)):
        return
    if _on_sqlite():
        run("DELETE FROM sqlite_sequence WHERE name = %s", table)
        run("INSERT INTO sqlite_sequence VALUES (%s, %s)", table, last)
    else:
        run("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", _quoted(table), key.column, last)


def drop(tables: Iterable[str]) -> None:
    for table in tables:
        run(f"DROP TABLE {_quoted(table)}{'' if _on_sqlite() else ' CASCADE'}")


@contextmanager
def refilling(tables: Collection[str]) -> Iterator[None]:
    """Empty them. Indexes and references are seen to at the end, which is many times quicker."""
    if _on_sqlite():
        ask = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL"
        changes = [(f"DROP INDEX {_quoted(name)}", making) for name, making in run(ask)]
    else:
        ask = """
            SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
                   format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s',
                          conrelid::regclass, conname, pg_get_constraintdef(oid))
            FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(%s::regclass[])
            UNION ALL
            SELECT format('DROP INDEX %%s', indexrelid::regclass), pg_get_indexdef(indexrelid)
            FROM pg_index WHERE NOT indisunique AND indrelid = ANY(%s::regclass[])
        """
        changes = [(undo, redo) for undo, redo in run(ask, list(tables), list(tables))]
    for undo, _ in changes:
        run(undo)
    for table in tables:
        run(f"DELETE FROM {_quoted(table)}")
    yield
    for _, redo in changes:
        run(redo)
    connection.check_constraints()


def load(kind: Kind, columns: list[str], rows: Iterable[Row]) -> None:
    table = _quoted(kind._meta.db_table)
    target = f"{table} ({', '.join(map(_quoted, columns))})"
    with connection.wrap_database_errors, connection.cursor() as cursor:
        if not _on_sqlite():
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            cursor.execute(f"ANALYZE {table}")
            return
        if "FloatField" in columns_of(kind).values():
            rows = ([_nan_as_text(value) for value in row] for row in rows)
        marks = f"({','.join('?' * len(columns))})"
        for some in batched(rows, _ROWS_IN_A_STATEMENT, strict=False):
            statement = f"INSERT INTO {target} VALUES {','.join([marks] * len(some))}"
            connection.connection.execute(statement, list(chain(*some)))


def _nan_as_text(value: object) -> object:
    """SQLite would store it as null."""
    return "NaN" if isinstance(value, float) and math.isnan(value) else value


def storage_keys(kinds: Iterable[Kind], *, hidden_too: bool = False) -> set[str]:
    """The files and folders that rows refer to. A thing is hidden before its files are removed."""
    keys: set[str] = set()
    for kind in kinds:
        if "storage_key" in (columns := columns_of(kind)):
            only = {"published": True} if "published" in columns and not hidden_too else {}
            keys.update(kind._base_manager.filter(**only).values_list("storage_key", flat=True))
    return keys - {""}
