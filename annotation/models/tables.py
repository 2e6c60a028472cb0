from django.db import models

from annotation.models.studies import Study


class TableRow(models.Model):
    """An output of a study's table, or a pair of them, with what annotators are never shown."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="table_rows")
    item_number = models.PositiveIntegerField(null=True)  # none if it is blank
    system = models.TextField()
    rival = models.TextField(blank=True)  # the system of a pair's second side
    group = models.TextField()
    given_seconds = models.FloatField(null=True)
    facets: models.JSONField[dict[str, str]] = models.JSONField()
    metrics: models.JSONField[dict[str, float]] = models.JSONField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.system} as item {self.item_number}"
