from importlib import import_module

from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        for module in ("rehearsal", "crowd_fits", "campaigns.requests"):  # each declares a job
            import_module(f"annotation.{module}")
        import_module("worker.notices").WATCHERS.append("annotation.alerts.post_alerts")
