"""The cheapest real question to each store. Each raises if there is no good answer."""

import sqlite3
from contextlib import closing
from importlib import import_module
from tempfile import TemporaryFile

from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from worker.storage import store

PROBES_KEY = "probes"
_SECONDS_TO_ANSWER = 4


def load_clients() -> None:
    """On a busy host, a first probe that imported them would take too long, and say "down"."""
    if not has_own_broker():
        import_module("kombu.transport.redis")
    if settings.STORAGE_URL:
        import_module("worker.storage.bucket")


def connect_to_database() -> None:
    """For a thread of one's own. It gives up soon, where the pages would wait for minutes."""
    if connection.vendor == "postgresql":
        limits = {"connect_timeout": _SECONDS_TO_ANSWER, "tcp_user_timeout": 10_000}
        options = connection.settings_dict["OPTIONS"] | limits
        connection.settings_dict = connection.settings_dict | {"OPTIONS": options}
    connection.ensure_connection()


def database() -> str:
    """Returns when its first table was made, which tells it from another installation's."""
    connect_to_database()
    return str(MigrationRecorder.Migration.objects.earliest("id").applied)


def has_own_broker() -> bool:
    return bool(settings.CELERY_BROKER_URL.startswith("sqla+"))


def broker() -> None:
    if has_own_broker():
        if (path := settings.TACOMET_HOME / "broker.sqlite3").exists():
            with closing(sqlite3.connect(path, timeout=_SECONDS_TO_ANSWER)) as file:
                file.execute("SELECT 1 FROM sqlite_master")
        return
    from kombu.connection import Connection  # deferred: slow to import

    limits = dict.fromkeys(("socket_connect_timeout", "socket_timeout"), _SECONDS_TO_ANSWER)
    with Connection(settings.CELERY_BROKER_URL, transport_options=limits) as redis:  # type: ignore[no-untyped-call]
        redis.ensure_connection(max_retries=0)


def storage() -> None:
    folder = store().path_of("")  # of the files or this host's copies, and made with the first
    with TemporaryFile(dir=folder if folder.exists() else folder.parent, buffering=0) as file:
        file.write(b".")
    next(store().files(PROBES_KEY), None)
