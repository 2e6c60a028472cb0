"""Bringing Django and the database up for a command, from an empty data folder if need be."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.conf import settings
from django.db import OperationalError, connection

from config import home
from tacomet.errors import TacometError


def load_django() -> None:
    # Not setdefault: the user's shell may be set up for a Django project of their own.
    if not settings.configured:
        os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()


@contextmanager
def database() -> Iterator[None]:
    """Its failures become messages."""
    try:
        yield
    except OperationalError as error:
        cause = str(error).strip().partition("\n")[0]
        raise TacometError(f"The database cannot be opened: {cause}") from None


def migrate() -> None:
    from django.core.management import call_command
    from django.db.migrations.executor import MigrationExecutor

    from config.schema import first_unknown, schema_lock

    if home.restore_note(settings.TACOMET_HOME).exists():
        from config.backup.target import clear_unfinished, restore_lock

        with restore_lock(), database():
            clear_unfinished()
    with database(), schema_lock():
        executor = MigrationExecutor(connection)
        if unknown := first_unknown(executor.loader, executor.loader.applied_migrations):
            raise TacometError(
                f"The database was upgraded by a newer release ({unknown} is unknown to this "
                "one). Upgrade tacomet-lab on this host."
            )
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
