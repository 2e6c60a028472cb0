from django.apps.registry import Apps
from django.db import migrations


def route_unfinished_jobs(apps: Apps, _: object) -> None:
    model_jobs = apps.get_model("worker", "Job").objects.filter(queue="models")
    for job in model_jobs.exclude(state__in=["done", "cancelled"]):
        job.gpus = job.arguments.get("options", {}).get("devices", 1)
        job.save(update_fields=["gpus"])


class Migration(migrations.Migration):
    dependencies = [("worker", "0005_gpus_and_parts")]

    operations = [migrations.RunPython(route_unfinished_jobs, migrations.RunPython.noop)]
