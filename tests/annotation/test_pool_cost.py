"""What the database reads for an answer, which is counted rather than timed."""

import random

import pytest
from django.db import connection

from tests.annotation.test_pool import answer, ask
from tests.support.samples import made_up_rows, open_study, system

pytestmark = pytest.mark.django_db

_ROWS_READ = (
    "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class"
    " WHERE relnamespace = 'public'::regnamespace"
)


def effort(work):
    """Rows on PostgreSQL, and steps of its virtual machine on SQLite."""
    if connection.vendor == "sqlite":
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 1)
        work()
        connection.connection.set_progress_handler(None, 1)
        return len(steps)
    [before] = connection.connection.execute(_ROWS_READ).fetchone()
    work()
    return connection.connection.execute(_ROWS_READ).fetchone()[0] - before


@pytest.mark.parametrize("analysed", [False, True])
def test_an_answer_costs_no_more_in_a_larger_new_study(project, analysed):
    def cost_with(heads):
        study = open_study([system(project, f"g{heads}", made_up_rows(heads))], name=f"s{heads}")
        if analysed and connection.vendor == "postgresql":  # as autovacuum does after an import
            connection.connection.execute("ANALYZE annotation_item, annotation_answer")
        shuffler = random.Random(0)
        return effort(lambda: [answer(study, "a", ask(study, "a", shuffler)) for _ in range(20)])

    small = cost_with(heads=40)
    assert 0 < cost_with(heads=800) < 2 * small
