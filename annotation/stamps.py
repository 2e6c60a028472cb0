"""Telling, without reading its answers, whether anything in a study has changed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Count, Max, QuerySet, Sum

from annotation.models import Annotator, Answer, Bonus, Campaign, LedgerEntry, Study
from worker.snapshots import Costly


@dataclass(frozen=True)
class OfStudy(Costly):
    """Something that is worked out from all of one study's answers."""

    study_id: int

    @cached_property
    def subject(self) -> Study:
        return Study.objects.get(pk=self.study_id)

    def stamp(self) -> object:
        return stamp_of(self.subject)

    def rows_to_read(self) -> int:
        return answers_given([self.subject])


def stamp_of(study: Study) -> list[Any]:
    """Rows are only added, or move between states. A researcher's decision adds an event."""
    ledger = LedgerEntry.objects.filter(campaign=study.pk)
    growing = study.answers.all(), study.events.all(), study.notes.all(), ledger
    return [
        (study.pk, study.name, study.state, study.channel),
        [rows.aggregate(last=Max("id"))["last"] for rows in growing],
        _tally(study.answers.exclude(state=Answer.State.COUNTED), "state"),
        _tally(study.annotators.all(), "stage"),
        _tally(study.assignments.all(), "state"),
        _tally(Bonus.objects.filter(campaign=study.pk), "state"),
        Campaign.objects.filter(study=study).values_list("given", "reward", "size").first(),
    ]


def answers_given(studies: list[Study]) -> int:
    annotators = Annotator.objects.filter(study__in=studies)
    return int(annotators.aggregate(n=Sum("answered", default=0))["n"])


def _tally(rows: QuerySet[Any], field: str) -> list[Any]:
    """The sum of the ids tells when two rows have changed places."""
    return list(rows.order_by(field).values_list(field).annotate(Count("id"), Sum("id")))
