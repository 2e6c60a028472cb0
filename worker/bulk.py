"""Writing many rows in short transactions, under a parent that is hidden until it is published."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import batched, chain
from typing import Any

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import Model, QuerySet
from django.utils import timezone

from worker.transactions import turn_to_write

_ROWS_IN_A_TRANSACTION = 5000  # annotators wait for SQLite's one write lock meanwhile
_ROWS_IN_A_STATEMENT = 100  # SQLite updates its id counter once for each statement
_IDS_IN_A_QUERY = 5000
_ABANDONED_AFTER = timedelta(days=2)


@contextmanager
def hidden[M: Model](parent: M) -> Iterator[M]:
    """Save an unpublished parent, and remove it with its rows if the block fails."""
    unpublished = type(parent)._base_manager.filter(published=False)
    with suppress(IntegrityError):  # what another hidden thing holds on to goes at a later time
        unpublished.filter(
            created_at__lt=timezone.now() - _ABANDONED_AFTER
        ).delete()  # after a kill
    parent.save()
    try:
        yield parent
    except BaseException:
        with suppress(DatabaseError):
            unpublished.filter(pk=parent.pk).delete()
        raise


def in_parts(ids: Iterable[int]) -> Iterator[tuple[int, ...]]:
    """Each part is few enough to name in one query."""
    return batched(ids, _IDS_IN_A_QUERY, strict=False)


def insert_rows(
    kind: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]], **parent_ids: int
) -> None:
    """Insert in order. Plain tuples, since building a model instance costs more than the insert.

    `parent_ids` are further columns, which are the same in every row.
    """
    quote = connection.ops.quote_name
    table, ids = quote(kind._meta.db_table), [int(pk) for pk in parent_ids.values()]
    target = f"{table} ({', '.join(map(quote, [*parent_ids, *columns]))})"
    marks = f"({','.join([*map(str, ids), *'?' * len(columns)])})"
    for chunk in batched(rows, _ROWS_IN_A_TRANSACTION, strict=False):
        with turn_to_write(), transaction.atomic(), connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in chunk:
                        copy.write_row((*ids, *row))
                continue
            with connection.wrap_database_errors:
                for some in batched(chunk, _ROWS_IN_A_STATEMENT, strict=False):
                    statement = f"INSERT INTO {target} VALUES {','.join([marks] * len(some))}"
                    connection.connection.execute(statement, list(chain(*some)))
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {table}")  # or the first queries are planned for no rows


def delete_rows(rows: QuerySet[Any], between: Callable[[], None]) -> None:
    while ids := list(rows.order_by().values_list("pk", flat=True)[:_ROWS_IN_A_TRANSACTION]):
        with turn_to_write(), transaction.atomic():
            rows.model._base_manager.filter(pk__in=ids).delete()
        between()
