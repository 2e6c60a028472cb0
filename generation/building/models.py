from django.db import models

from accounts.models import Project
from generation.models import Dataset
from worker.models import Job


class Correspondent(models.Model):
    """A model or translator that a project has asked. One job asks it at a time."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    identity = models.CharField(max_length=64)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "identity"], name="one_row_a_correspondent")
        ]

    def __str__(self) -> str:
        return self.identity


class Reply(models.Model):
    """Kept as it arrived, and for good: it belongs to no job, so any later one can use it."""

    correspondent = models.ForeignKey(
        Correspondent, models.CASCADE, related_name="replies", db_index=False
    )
    question = models.CharField(max_length=64)  # a hash
    text = models.TextField(blank=True)
    ending = models.CharField(max_length=10)
    max_tokens = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["correspondent", "question"], name="one_reply_a_question"
            )
        ]

    def __str__(self) -> str:
        return self.text


class Charge(models.Model):
    """A request, stored before it is sent. Until its reply comes, it counts at its upper bound."""

    correspondent = models.ForeignKey(
        Correspondent, models.CASCADE, related_name="charges", db_index=False
    )
    work = models.CharField(max_length=64)  # the fingerprint of the dataset being made
    sent_at = models.DateTimeField(auto_now_add=True)
    answered = models.BooleanField(default=False)
    input = models.PositiveBigIntegerField()
    output = models.PositiveBigIntegerField()
    cost = models.PositiveBigIntegerField()  # in 10^-12ths
    # The furthest that the service had by then billed past what a request allowed.
    input_overrun = models.PositiveBigIntegerField(db_default=0)
    output_overrun = models.PositiveBigIntegerField(db_default=0)

    class Meta:
        indexes = [models.Index(fields=["correspondent", "work"], name="charges_of_a_work")]

    def __str__(self) -> str:
        return f"request {self.pk}"


class FilteredRow(models.Model):
    """A row that is not in a built or translated dataset, and why."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="filtered_rows")
    head = models.TextField()
    relation = models.TextField()
    time = models.TextField(blank=True)
    original = models.TextField(blank=True)  # the text that could not be translated
    reply = models.TextField(blank=True)
    reason = models.CharField(max_length=30)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.head}: {self.reason}"
