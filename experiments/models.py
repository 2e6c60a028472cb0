from django.db import models
from django.urls import reverse

from accounts.models import Stored
from annotation.models import Study
from generation.models import Dataset, GenerationSet, TrainedModel
from reasoning.models import Ranking
from reasoning.trip.models import TripData, TripModel, TripRun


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
}
