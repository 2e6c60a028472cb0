"""The installation that a backup goes into: empty, unused, and as before if the restore fails."""

import json
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from django.conf import settings
from django.db import OperationalError, connection
from filelock import FileLock, Timeout

from config import home
from config.backup.archive import top_key
from config.backup.tables import run
from tacomet.errors import InputError, TacometError
from tacomet.files import replacing
from worker.storage import store

# What starting the server and signing in leave behind, and how many rows of it.
_BOOKKEEPING = (
    *("auth_", "axes_", "django_"),
    *("accounts_signinlink", "accounts_ratecount", "worker_worker"),
)
_ONE_OF_EACH = ("accounts_project", "accounts_user", "accounts_membership")
_IN_USE = (
    "Another process has this installation's database open. "
    "Stop the server and every worker, on all hosts, and then restore."
)
_LOOKS, _SECONDS_BETWEEN_LOOKS = 10, 0.1  # a connection that was just closed lingers


@contextmanager
def restore_lock() -> Iterator[None]:
    try:
        held = FileLock(settings.TACOMET_HOME / "restore.lock").acquire(blocking=False)
    except Timeout:
        raise TacometError("A restore is under way. Wait until it has ended.") from None
    with held:
        yield


@contextmanager
def alone() -> Iterator[None]:
    """Servers and workers keep a connection open, so that is how they show, on any host."""
    if connection.vendor == "postgresql":
        others = """SELECT 1 FROM pg_stat_activity WHERE datname = current_database()
            AND usename = current_user AND backend_type = 'client backend'
            AND pid <> pg_backend_pid()"""
        for _ in range(_LOOKS):
            if not run(others):
                break
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        else:
            raise InputError(_IN_USE)
        yield
        return
    try:
        run("PRAGMA busy_timeout = 0")
        # Only the sole user can leave WAL mode, which would also write every row twice.
        run("PRAGMA journal_mode = DELETE")
    except OperationalError:
        connection.close()
        raise InputError(_IN_USE) from None
    try:
        yield
    finally:
        connection.close()  # the next connection has the usual settings


def tables_in_use() -> list[str]:
    quote, used = connection.ops.quote_name, []
    for table in connection.introspection.table_names():
        skipped = int(table in _ONE_OF_EACH)
        ask = f"SELECT 1 FROM {quote(table)} LIMIT 1 OFFSET {skipped}"
        if not table.startswith(_BOOKKEEPING) and run(ask):
            used.append(table)
    return used


def check_empty() -> None:
    if used := tables_in_use():
        raise InputError(
            f"This installation is not empty: its database has rows in {', '.join(used[:3])}. "
            "Restore into a new TACOMET_HOME and, with PostgreSQL, a new database."
        )
    for key, _ in islice(store().files(), 1):
        raise InputError(
            f"This installation is not empty: it has stored files, such as "
            f"{store().address_of(key)}. Restore into an empty folder or bucket."
        )


def note_files(keys: Iterable[str]) -> None:
    """Before any is written, so that they can be cleared away even after a kill."""
    with replacing(home.restore_note(settings.TACOMET_HOME)) as file:
        file.write(json.dumps({"store": store().address_of(""), "keys": list(keys)}).encode())


def clear_unfinished() -> None:
    """The database's commit decides. Without it, what a restore has written is removed."""
    if not (note := home.restore_note(settings.TACOMET_HOME)).exists():
        return
    written = json.loads(note.read_bytes())
    if not tables_in_use():
        if written["store"] == store().address_of(""):
            for top in set(map(top_key, written["keys"])):
                store().remove(top)
        forget_practice()
    note.unlink()


def forget_practice() -> None:
    state = home.practice_state(settings.TACOMET_HOME)
    for path in state.parent.glob(f"{state.name}*"):
        path.unlink()
