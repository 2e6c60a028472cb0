from importlib import import_module

from django.apps import AppConfig


class ExperimentsConfig(AppConfig):
    name = "experiments"

    def ready(self) -> None:
        for module in ("preparing", "keeping.deleting"):  # each declares a kind of job
            import_module(f"experiments.{module}")
