from importlib import import_module

from django.apps import AppConfig


class WorkerConfig(AppConfig):
    name = "worker"

    def ready(self) -> None:
        for module in ("snapshots", "delivering"):  # each declares a kind of job
            import_module(f"worker.{module}")
