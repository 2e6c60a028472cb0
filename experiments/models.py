from functools import lru_cache
from typing import TYPE_CHECKING

from django.db import models
from django.urls import reverse

from accounts.models import Stored
from annotation.models import Study
from generation.models import Dataset, GenerationSet, TrainedModel
from reasoning.models import ActionTask, Ranking
from reasoning.trip.models import TripComparison, TripData, TripModel, TripRun
from worker.models import Job, Upload

if TYPE_CHECKING:
    from experiments.definition import Experiment


class Report(Stored):
    """Which systems to compare. The figures are worked out on each reading, as answers arrive."""

    page = "report"

    systems = models.ManyToManyField(GenerationSet, through="ReportLine", related_name="reports")
    studies = models.ManyToManyField(Study, related_name="reports")  # none: the most answered ones
    encoder_identity = models.TextField(blank=True)  # blank: the one that scored the most systems
    layer = models.PositiveSmallIntegerField(null=True)
    judge_identity = models.TextField(blank=True)  # blank: the one that judged the most systems
    rankings = models.ManyToManyField(Ranking, related_name="reports")
    beside_published = models.BooleanField(default=False)

    def systems_in_order(self) -> list[GenerationSet]:
        return [line.system for line in self.lines.select_related("system").order_by("id")]

    @property
    def rehearsal_url(self) -> str:
        return reverse("report-rehearsal", args=[self.pk])


class ReportLine(models.Model):
    report = models.ForeignKey(Report, models.CASCADE, related_name="lines")
    system = models.ForeignKey(GenerationSet, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"{self.system} in {self.report}"


class SavedExperiment(Stored):
    """An experiment file. Unlike other stored things it can be edited: each job has its own copy.

    While it has a fingerprint, `tacomet run` on a file of that name replaces its text.
    """

    page = "experiment"

    text = models.TextField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # the latest run
    changed_since_run = models.BooleanField(default=False)

    class Meta(Stored.Meta):
        verbose_name = "experiment"

    @property
    def definition(self) -> Experiment:
        return _parsed(self.text)


@lru_cache(maxsize=16)  # one page asks for each several times
def _parsed(text: str) -> Experiment:
    from experiments.reading import parse_experiment  # deferred: every command loads the models

    return parse_experiment(text)


class Attachment(models.Model):
    """A file that an experiment names."""

    experiment = models.ForeignKey(SavedExperiment, models.CASCADE, related_name="attachments")
    key = models.TextField()  # the section that names it, and its name there
    upload = models.ForeignKey(Upload, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["experiment", "key"], name="one_file_a_key")]

    def __str__(self) -> str:
        return self.key


# Every kind of stored thing, in the order of the loop.
KINDS: dict[str, type[Stored]] = {
    "datasets": Dataset,
    "models": TrainedModel,
    "generations": GenerationSet,
    "studies": Study,
    "rankings": Ranking,
    "reports": Report,
    "trip_files": TripData,
    "trip_models": TripModel,
    "trip_runs": TripRun,
    "trip_comparisons": TripComparison,
    "ranking_tasks": ActionTask,
    "experiments": SavedExperiment,
}
