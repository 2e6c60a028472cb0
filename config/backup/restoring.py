"""Bringing a backup into an empty installation. The database changes in one transaction."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from annotation.practice.store import Store
from config import home
from config.backup import tables, target
from config.backup.aftermath import Held, hold_back
from config.backup.archive import PRACTICE, SECRET_KEY, Manifest, Reader, is_key, opened
from config.schema import Key, first_unknown, schema_lock
from tacomet.errors import InputError, OutOfReach, TacometError, quoted
from worker.storage import store

_ROOM_FOR_ROWS = 2  # times their size as text, which covers SQLite's indexes


def restore(path: Path) -> tuple[Manifest, Held]:
    with opened(path) as backup, target.restore_lock(), target.alone(), schema_lock():
        kinds = _kinds_in(backup)
        _check_secret_key(backup)
        target.clear_unfinished()
        target.check_empty()
        _check_room(backup)
        target.note_files(backup.manifest.files)
        try:
            backup.check_hashes()
            with _one_transaction():
                _load_rows(backup, kinds)
                held = hold_back(backup.manifest.made_at)
                _write_files(backup)
        finally:
            with suppress(DatabaseError, OutOfReach):  # the next command sees to it
                target.clear_unfinished()
        return backup.manifest, held


def _kinds_in(backup: Reader) -> dict[str, tables.Kind]:
    manifest, loader = backup.manifest, MigrationExecutor(connection).loader
    applied = set(manifest.migrations)
    if unknown := first_unknown(loader, applied):
        raise InputError(
            f"{backup.path} is from a newer release ({quoted(manifest.release)}, with "
            f"{quoted(unknown)}). Upgrade tacomet-lab to restore it."
        )
    for key in applied & loader.graph.nodes.keys():
        if any(parent.key not in applied for parent in loader.graph.node_map[key].parents):
            raise backup.damaged(f"it has {'.'.join(key)} without the migrations before it")
    kinds = tables.kinds_at(loader, applied)
    expected = {name: sorted(tables.columns_of(kind)) for name, kind in kinds.items()}
    found = {name: sorted(table.columns) for name, table in manifest.tables.items()}
    for name in sorted((expected.keys() | found.keys()) - {PRACTICE}):
        if expected.get(name) != found.get(name):
            raise backup.damaged(f"the table {quoted(name)} does not fit its migrations")
    return kinds


def _check_secret_key(backup: Reader) -> None:
    if os.environ.get("TACOMET_SECRET_KEY", "") not in ("", backup.secret_key()):
        raise InputError(
            "TACOMET_SECRET_KEY is not the backup's key, so annotators' links would break. On "
            f"every host, set it to what `unzip -p {backup.path} {SECRET_KEY}` prints."
        )


def _check_room(backup: Reader) -> None:
    """A database server's disk cannot be seen from here, so this host's stands in for it."""
    manifest = backup.manifest
    needed = _ROOM_FOR_ROWS * sum(table.bytes for table in manifest.tables.values())
    needed += 0 if settings.STORAGE_URL else sum(manifest.files.values())
    if needed > (free := shutil.disk_usage(settings.TACOMET_HOME).free):
        raise InputError(
            f"{backup.path} needs {needed // 2**20:,} MB, and the disk of "
            f"{settings.TACOMET_HOME} has {free // 2**20:,} MB free."
        )


@contextmanager
def _one_transaction() -> Iterator[None]:
    # SQLite can change its schema inside a transaction only if its checks were put off before.
    with connection.constraint_checks_disabled():
        try:
            with transaction.atomic():
                yield
        except OperationalError as error:
            raise TacometError(f"The database failed during the restore: {_cause(error)}") from None


@contextmanager
def _fitting(backup: Reader, what: str) -> Iterator[None]:
    try:
        yield
    except OperationalError, sqlite3.OperationalError:
        raise
    except (DatabaseError, sqlite3.Error, OverflowError) as error:
        raise InputError(f"{backup.path}: the database refuses {what}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def _load_rows(backup: Reader, kinds: dict[str, tables.Kind]) -> None:
    """Migrate to the backup's schema, load it, and migrate on to today's."""
    listed, applied = backup.manifest.tables, set(backup.manifest.migrations)
    loader = MigrationExecutor(connection).loader
    if set(loader.applied_migrations) != applied:
        ours = {*tables.kinds_at(loader, loader.applied_migrations), "django_migrations"}
        tables.drop(ours.intersection(connection.introspection.table_names()))
        _apply(applied)
    with _fitting(backup, "its rows"), tables.refilling(kinds):
        for name, kind in kinds.items():
            with _fitting(backup, f"a row of {name}"):
                tables.load(kind, listed[name].columns, backup.rows(name))
                tables.hand_out_ids_after(kind, listed[name].last_id)
    for key in tables.storage_keys(kinds.values(), hidden_too=True):
        if not is_key(key):
            raise backup.damaged(f"a row's file, {quoted(key)}, would lie outside the store")
    if _apply(set(loader.graph.nodes)):
        call_command("migrate", verbosity=0, skip_checks=True)  # for what follows migrations
        for name, kind in tables.kinds_today().items():  # SQLite forgets when it remakes a table
            tables.hand_out_ids_after(kind, listed[name].last_id if name in listed else None)


def _apply(wanted: set[Key]) -> bool:
    def check_deferred(step: str, *_: object) -> None:
        if step == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()  # a table with checks pending cannot be altered

    executor = MigrationExecutor(connection, check_deferred)
    pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    if plan := [step for step in pending if (step[0].app_label, step[0].name) in wanted]:
        executor.migrate(None, plan)
    return bool(plan)


def _write_files(backup: Reader) -> None:
    for key in backup.manifest.files:
        with backup.file(key) as source:
            store().write(key, source)
    target.forget_practice()
    if PRACTICE in backup.manifest.tables:
        state = home.practice_state(settings.TACOMET_HOME)
        with _fitting(backup, "practice mode's state"), closing(Store(state)) as practice:
            practice.add_rows(backup.rows(PRACTICE))
    home.keep_secret_key(settings.TACOMET_HOME, backup.secret_key())
