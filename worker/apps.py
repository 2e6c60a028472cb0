from importlib import import_module

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created


class WorkerConfig(AppConfig):
    name = "worker"

    def ready(self) -> None:
        for module in ("snapshots", "delivering"):  # each declares a kind of job
            import_module(f"worker.{module}")
        connection_created.connect(_watch_this_host)


def _watch_this_host(connection: BaseDatabaseWrapper, **_: object) -> None:
    """A host that lost power with a study's lock would otherwise hold it for two hours."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 5;"
                "SET tcp_keepalives_count = 3; SET tcp_user_timeout = 40000"
            )
