from importlib import import_module

from django.apps import AppConfig


class WorkerConfig(AppConfig):
    name = "worker"

    def ready(self) -> None:
        import_module("worker.snapshots")  # declares its kind of job
