from typing import Any

from django.db import models

from accounts.models import Stored
from generation.models import TrainedModel
from tacomet.languages import LANGUAGES


class ActionTask(Stored):
    """Utterances, and the actions to rank for each. Its fingerprint is the hash of its content."""

    page = "action-task"

    language = models.CharField(max_length=8, choices=list(LANGUAGES.items()))
    actions: models.JSONField[list[str]] = models.JSONField()
    row_count = models.PositiveIntegerField()

    class Meta(Stored.Meta):
        verbose_name = "ranking task"


class Utterance(models.Model):
    """In file order when sorted by id. Actions are positions in the task's list."""

    task = models.ForeignKey(ActionTask, models.CASCADE, related_name="utterances")
    text = models.TextField()
    answer = models.PositiveIntegerField()
    acceptable: models.JSONField[list[int]] = models.JSONField()  # besides the answer

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text


class Ranking(Stored):
    """One model's result on a task."""

    page = "ranking"

    task = models.ForeignKey(ActionTask, models.PROTECT, related_name="rankings")
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True, related_name="rankings")
    model_label = models.TextField()
    sample_hash = models.CharField(max_length=64)  # equal for rankings of the same utterances
    utterance_count = models.PositiveIntegerField()
    # `results` (for each time), `no_time`, `chance`, and the seconds taken.
    figures: models.JSONField[dict[str, Any]] = models.JSONField()

    @property
    def times(self) -> list[str]:
        return [result["time"] for result in self.figures["results"]]


class Placing(models.Model):
    """How the actions came out for one utterance at one time."""

    ranking = models.ForeignKey(Ranking, models.CASCADE, related_name="placings", db_index=False)
    utterance = models.ForeignKey(Utterance, models.PROTECT, related_name="+")
    time = models.TextField()
    rank = models.PositiveIntegerField()  # of the answer
    lenient_rank = models.PositiveIntegerField()  # of the best action that would do
    score = models.FloatField()  # of the answer
    top: models.JSONField[list[tuple[int, float]]] = models.JSONField()  # actions and scores

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["ranking", "time", "id"], name="placings_at_a_time")]

    def __str__(self) -> str:
        return f"{self.utterance} ({self.time}): {self.rank}"
