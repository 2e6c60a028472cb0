from collections.abc import Iterator
from typing import Any

from django.db import models

from accounts.models import Stored
from tacomet.errors import InputError
from tacomet.languages import LANGUAGES
from tacomet.quadruples import Quadruple
from tacomet.stats.automatic import Scores, by_row
from worker.models import Job

_LANGUAGE_CHOICES = list(LANGUAGES.items())


class Row(models.Model):
    """A quadruple's columns. Rows are in file order when sorted by id."""

    head = models.TextField()
    relation = models.TextField()
    time = models.TextField(blank=True)
    seconds = models.FloatField(null=True)
    tail = models.TextField(blank=True)

    class Meta:
        abstract = True
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.head} {self.relation} {self.time} {self.tail}"


def quadruples(rows: models.QuerySet[Any]) -> Iterator[Quadruple]:
    return map(Quadruple._make, rows.values_list(*Quadruple._fields).iterator(10_000))


class Dataset(Stored):
    page = "dataset"

    language = models.CharField(max_length=8, choices=_LANGUAGE_CHOICES)

    def split(self, name: str) -> Split:
        if split := self.splits.filter(name=name).first():
            return split
        raise InputError(
            f"The dataset {self.name} has no {name} split. Import one under the same name."
        )


class Split(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="splits")
    name = models.CharField(max_length=8)
    published = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    content_hash = models.CharField(max_length=64)
    row_count = models.PositiveIntegerField()
    lineage: models.JSONField[dict[str, Any]] = models.JSONField()

    class Meta:
        ordering = ["-name"]  # train, then test
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_split_a_name")]

    def __str__(self) -> str:
        return f"{self.dataset} ({self.name})"

    @property
    def identity(self) -> tuple[str, str]:
        """Equal for the same rows in any dataset, so a new train file redoes no test work."""
        return self.content_hash, self.dataset.language if self.dataset else ""


class DatasetRow(Row):
    split = models.ForeignKey(Split, models.CASCADE, related_name="rows", db_index=False)

    class Meta(Row.Meta):
        indexes = [models.Index(fields=["split", "id"], name="rows_of_a_split")]


class TrainedModel(Stored):
    page = "model"

    split = models.ForeignKey(Split, models.PROTECT, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    base = models.TextField()
    prompt_format = models.CharField(max_length=20)
    content_hash = models.CharField(max_length=64)
    storage_key = models.CharField(max_length=200)

    class Meta(Stored.Meta):
        verbose_name = "model"


class GenerationSet(Stored):
    """One system's output."""

    page = "generations"

    class Origin(models.TextChoices):
        GENERATED = "generated"
        IMPORTED = "imported"
        REFERENCES = "references"  # a dataset's own tails

    origin = models.CharField(max_length=20, choices=Origin)
    language = models.CharField(max_length=8, choices=_LANGUAGE_CHOICES)
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True, related_name="generations")
    split = models.ForeignKey(Split, models.PROTECT, null=True, related_name="+")
    content_hash = models.CharField(max_length=64)
    row_count = models.PositiveIntegerField()

    class Meta(Stored.Meta):
        verbose_name = "set of generations"


class Generation(Row):
    system = models.ForeignKey(GenerationSet, models.CASCADE, related_name="rows", db_index=False)
    reference = models.TextField(blank=True)
    cut_off = models.BooleanField(null=True)  # unknown for generations made elsewhere

    class Meta(Row.Meta):
        indexes = [models.Index(fields=["system", "id"], name="rows_of_a_system")]


class Evaluation(models.Model):
    system = models.ForeignKey(GenerationSet, models.CASCADE, related_name="evaluations")
    encoder = models.TextField()
    encoder_identity = models.TextField()  # a hub name, or a folder's hash
    layer = models.PositiveSmallIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    lineage: models.JSONField[dict[str, Any]] = models.JSONField()
    figures: models.JSONField[dict[str, Any]] = models.JSONField()
    row_scores: models.JSONField[dict[str, Any]] = models.JSONField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.encoder}, layer {self.layer}"

    @property
    def scores(self) -> Scores:
        return Scores(**self.row_scores)

    def by_row(self, start: int, count: int) -> list[dict[str, float]]:
        """GEN-REF and INNER of just those rows."""
        scores, end = self.scores, start + count
        pairs = [(a - start, b - start, f1) for a, b, f1 in scores.pairs if a < end and b >= start]
        return by_row(Scores(scores.to_reference[start:end], [], pairs))


class IntervalEstimate(models.Model):
    """What a model, not a person, takes each generation's interval to be."""

    system = models.ForeignKey(GenerationSet, models.CASCADE, related_name="estimates")
    judge = models.TextField()
    judge_identity = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    lineage: models.JSONField[dict[str, Any]] = models.JSONField()
    figures: models.JSONField[dict[str, Any]] = models.JSONField()
    # By row, a distribution over time_scale.BANDS. None for a blank tail or one with no interval.
    chances: models.JSONField[list[list[float] | None]] = models.JSONField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"estimate by {self.judge}"
