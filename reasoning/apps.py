from importlib import import_module

from django.apps import AppConfig


class ReasoningConfig(AppConfig):
    name = "reasoning"

    def import_models(self) -> None:
        super().import_models()
        import_module("reasoning.trip.models")

    def ready(self) -> None:
        for module in ("steps", "trip.steps"):  # they declare their kinds of job
            import_module(f"reasoning.{module}")
