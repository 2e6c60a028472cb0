"""Which migrations a database has had, and the lock under which that changes."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock

Key = tuple[str, str]  # a migration's app and name

_ADVISORY_LOCK = int.from_bytes(b"tacomet")


@contextmanager
def schema_lock() -> Iterator[None]:
    """Among this host's processes and, on PostgreSQL, among all hosts."""
    if connection.vendor == "sqlite":
        with FileLock(settings.TACOMET_HOME / "migrate.lock"):
            yield
        return
    connection.ensure_connection()
    session = connection.connection
    with connection.wrap_database_errors:
        session.execute(f"SELECT pg_advisory_lock({_ADVISORY_LOCK})")
    try:
        yield
    finally:
        if not session.closed:  # or else the lock has gone with it
            with connection.wrap_database_errors:
                session.execute(f"SELECT pg_advisory_unlock({_ADVISORY_LOCK})")


def first_unknown(loader: MigrationLoader, applied: Collection[Key]) -> str | None:
    """The name of a migration that only a later release can have applied."""
    replaced = {key for each in loader.disk_migrations.values() for key in each.replaces}
    unknown = set(applied) - set(loader.disk_migrations) - replaced
    return ".".join(min(unknown)) if unknown else None
