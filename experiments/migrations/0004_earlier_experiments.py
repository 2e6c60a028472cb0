from django.db import migrations

from tacomet.hashing import hash_value


def save_each(apps, schema_editor):  # type: ignore[no-untyped-def]
    """From its latest run. The files that it names were not kept, so its page asks for them."""
    jobs = apps.get_model("worker", "Job").objects.filter(kind="experiment").order_by("id")
    latest = {(job.project_id, job.arguments["definition"]["name"]): job for job in jobs}
    for (project_id, name), job in latest.items():
        import tomlkit  # deferred: every command loads this module

        apps.get_model("experiments", "SavedExperiment").objects.create(
            project_id=project_id,
            name=name,
            published=True,
            fingerprint=hash_value(["experiment", name]),
            text=tomlkit.dumps(job.arguments["definition"]),
            job=job,
        )


class Migration(migrations.Migration):
    dependencies = [("experiments", "0003_saved_experiments")]
    operations = [migrations.RunPython(save_each, migrations.RunPython.noop)]
