from django.db import migrations

OWNER = 3


def make_owners(apps, schema_editor):  # type: ignore[no-untyped-def]
    """Before there were roles, every user could do everything."""
    users = apps.get_model("accounts", "User").objects
    projects = apps.get_model("accounts", "Project").objects
    if users.update(is_superuser=True) and not projects.exists():
        projects.create(name="default")
    for project in projects.all():
        for user in users.all():
            project.memberships.create(user=user, role=OWNER)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_teams")]
    operations = [migrations.RunPython(make_owners, migrations.RunPython.noop)]
