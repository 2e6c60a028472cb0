"""Short transactions of plain SQL, for rows that many requests want at once."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.conf import settings
from django.db import connection, transaction

# A new study's tables look empty to PostgreSQL, which then thinks it cheapest to read all of their
# rows, and keeps that plan while they grow. A forbidden plan looks dear enough to compile: no JIT.
_BY_INDEX_ONLY = (
    "SELECT set_config('enable_seqscan', 'off', true),"
    " set_config('enable_bitmapscan', 'off', true), set_config('jit', 'off', true)"
)


@contextmanager
def turn_to_write() -> Iterator[None]:
    """Enter it just outside a transaction that many processes want at once.

    SQLite's own waiters poll, ever more slowly, so the unlucky wait for seconds while the lock
    stands free. Waiters for a file lock are woken. (The filelock package polls too.)
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with (settings.TACOMET_HOME / "write.lock").open("ab", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def quick_transaction(*, pipelined: bool = True) -> Iterator[Any]:
    """Yields a cursor. On PostgreSQL, statements are planned once and sent only with a fetch.

    A pipeline does not say how many rows were changed, which the ORM's updates need to know.
    """
    with turn_to_write(), transaction.atomic(), ExitStack() as stack:
        cursor: Any
        if connection.vendor == "postgresql" and pipelined:
            from psycopg import Cursor  # Django's own binds on the client, and cannot prepare

            stack.enter_context(connection.wrap_database_errors)
            stack.enter_context(connection.connection.pipeline())
            cursor = stack.enter_context(Cursor(connection.connection))
        else:
            cursor = stack.enter_context(connection.cursor())
        if connection.vendor == "postgresql":
            cursor.execute(_BY_INDEX_ONLY)
        yield cursor
