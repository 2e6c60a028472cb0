from functools import cached_property
from typing import Any

from django.db import models

from accounts.models import Stored
from tacomet.errors import InputError, counted
from tacomet.trip import Example, Pair, Prediction, Scores
from tacomet.trip.as_json import example_from, prediction_from, problem_from
from worker.models import Job


class TripData(Stored):
    """Pairs of stories. Its fingerprint is the hash of its content."""

    page = "trip-data"

    pair_count = models.PositiveIntegerField()
    story_count = models.PositiveIntegerField()  # base stories
    no_answers = models.TextField(blank=True)  # why its pairs have no gold answers, if so

    class Meta(Stored.Meta):
        verbose_name = "TRIP file"

    def check_has_answers(self) -> None:
        if self.no_answers:
            raise InputError(f"Not every pair of {self} has a gold answer ({self.no_answers}).")


class TripPair(models.Model):
    """In file order when sorted by id."""

    data = models.ForeignKey(TripData, models.CASCADE, related_name="pairs")
    example_id = models.TextField()
    story_id = models.TextField()
    stories: models.JSONField[list[dict[str, Any]]] = models.JSONField()
    gold: models.JSONField[dict[str, Any] | None] = models.JSONField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.example_id

    @cached_property
    def pair(self) -> Pair:
        return Pair(self.example_id, self.story_id, problem_from(self.stories))

    @cached_property
    def example(self) -> Example | None:
        return example_from(self.pair, self.gold) if self.gold else None


class TripModel(Stored):
    page = "trip-model"

    data = models.ForeignKey(TripData, models.PROTECT, related_name="trained")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    variant = models.CharField(max_length=40)
    base = models.TextField()
    seed = models.PositiveIntegerField()
    settings: models.JSONField[dict[str, Any]] = models.JSONField()  # those not at their default
    # In cross-validation, the fold that it was not trained on, from 0, and how many there are.
    fold = models.PositiveSmallIntegerField(null=True)
    folds = models.PositiveSmallIntegerField(null=True)
    recipe = models.CharField(max_length=64)  # equal for models that differ only in seed and fold
    pair_count = models.PositiveIntegerField()
    story_keys: models.JSONField[list[str]] = models.JSONField()  # of the stories it was shown
    seconds = models.FloatField()
    content_hash = models.CharField(max_length=64)
    storage_key = models.CharField(max_length=100)

    class Meta(Stored.Meta):
        verbose_name = "TRIP model"

    @property
    def method(self) -> str:
        changed = (
            name.replace("_", " ") + ("" if value is True else f" {value}")
            for name, value in self.settings.items()
            if name != "seed"
        )
        return ", ".join([self.variant, self.base.rpartition("/")[2], *changed])

    @property
    def trained_on(self) -> str:
        if self.folds:
            return f"{self.data}, {self.folds - 1} of {self.folds} folds"
        return f"{self.data} ({counted(self.pair_count, 'pair')})"


class TripRun(Stored):
    """One model's answers to a file's pairs, or answers that were made elsewhere."""

    page = "trip-run"

    data = models.ForeignKey(TripData, models.PROTECT, related_name="runs")
    model = models.ForeignKey(TripModel, models.PROTECT, null=True, related_name="runs")
    system = models.TextField(blank=True)  # its row's name in comparisons, shared by its seeds
    trained_on = models.TextField()
    pair_count = models.PositiveIntegerField()
    seen_count = models.PositiveIntegerField()  # pairs with a story that the model was trained on
    shares: models.JSONField[list[float] | None] = models.JSONField(null=True)
    seconds = models.FloatField(null=True)

    class Meta(Stored.Meta):
        verbose_name = "TRIP run"

    @property
    def scores(self) -> Scores | None:
        return Scores(*self.shares) if self.shares else None

    @property
    def percents(self) -> list[float]:
        return [100 * share for share in self.shares or ()]


class TripAnswer(models.Model):
    run = models.ForeignKey(TripRun, models.CASCADE, related_name="answers")
    pair = models.ForeignKey(TripPair, models.PROTECT, related_name="+")
    given: models.JSONField[dict[str, Any]] = models.JSONField()
    passed = models.PositiveSmallIntegerField(null=True)  # tiers; None without a gold answer
    seen = models.BooleanField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.pair} in {self.run}"

    @property
    def prediction(self) -> Prediction:
        return prediction_from(self.given)


class TripComparison(Stored):
    """Which runs to show together. The figures are worked out on each reading."""

    page = "trip-comparison"

    run_ids: models.JSONField[list[int]] = models.JSONField()  # in the order of the rows

    class Meta(Stored.Meta):
        verbose_name = "TRIP comparison"

    @property
    def runs(self) -> list[TripRun]:
        found = TripRun.objects.select_related("data", "model").in_bulk(self.run_ids)
        return [found[pk] for pk in self.run_ids]
