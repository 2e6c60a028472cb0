from datetime import timedelta
from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.utils import timezone


def start_the_clocks(apps: Any, schema_editor: Any) -> None:
    """Links that are out get their whole time from now."""
    studies = apps.get_model("annotation", "Study")._base_manager
    until = timezone.now() + timedelta(days=90)
    studies.filter(channel="link").update(invite_expires_at=until)
    studies.filter(state="closed").update(addresses_expire_at=until)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_expiry_and_rates"),
        ("annotation", "0007_archived"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="withdrawn",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="addresses_expire_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="invite_expires_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="invite_key",
            field=models.CharField(db_default="", default="", max_length=40),
        ),
        migrations.AlterField(
            model_name="annotator",
            name="stage",
            field=models.CharField(
                choices=[
                    ("instructions", "Instructions"),
                    ("qualifying", "Qualifying"),
                    ("unqualified", "Unqualified"),
                    ("working", "Working"),
                    ("stopped", "Stopped"),
                    ("withdrawn", "Withdrawn"),
                    ("revoked", "Revoked"),
                ],
                default="instructions",
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="Erased",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("site", models.CharField(max_length=40)),
                ("fingerprint", models.CharField(db_index=True, max_length=64)),
                ("pseudonym", models.CharField(max_length=40, unique=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.project",
                    ),
                ),
            ],
        ),
        migrations.RunPython(start_the_clocks, migrations.RunPython.noop),
    ]
