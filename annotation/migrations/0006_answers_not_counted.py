from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0005_any_task"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(
                condition=models.Q(("state", "counted"), _negated=True),
                fields=["study", "state"],
                name="answers_not_counted",
            ),
        ),
    ]
