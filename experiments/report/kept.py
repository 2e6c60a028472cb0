"""What a report's page shows, kept for as long as its evidence stays the same."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Max, Q

from annotation.models import Study
from annotation.stamps import answers_given, stamp_of
from experiments.models import Report
from experiments.report.gathering import evidence_of, studies_behind
from experiments.report.links import links_of
from generation.models import Evaluation, GenerationSet, IntervalEstimate
from tacomet.errors import InputError
from tacomet.hashing import hash_value
from tacomet.report import files, html
from tacomet.report.document import document_of, pictures_of
from tacomet.report.results import Results
from worker.snapshots import Costly


@dataclass(frozen=True)
class ReportPage(Costly):
    report_id: int
    rehearsal: bool

    @cached_property
    def subject(self) -> Report:
        return Report.objects.get(pk=self.report_id)

    @cached_property
    def _studies(self) -> list[Study]:
        """Every study that the report could draw on, and those whose answers they carry."""
        report = self.subject
        own = Study.objects.filter(Q(reports=report) | Q(systems__reports=report)).values("pk")
        found = list(Study.objects.filter(Q(pk__in=own) | Q(rehearsal_of__in=own)))
        for study in found:  # which grows meanwhile
            if study.reuses and study.reuses not in found:
                found.append(study.reuses)
        return found

    def stamp(self) -> object:
        report = self.subject
        judged = Q(system__reports=report) | Q(system__studies__in=self._studies)
        return [
            report.name,
            list(
                GenerationSet.objects.filter(Q(reports=report) | Q(studies__in=self._studies))
                .order_by("id")
                .values_list("name")
            ),
            list(report.rankings.values_list("name")),
            [k.objects.filter(judged).aggregate(Max("id")) for k in (Evaluation, IntervalEstimate)],
            list(map(stamp_of, self._studies)),
        ]

    def rows_to_read(self) -> int:
        shown = [study for study in self._studies if study.simulated == self.rehearsal]
        return answers_given(shown) + sum(self.subject.systems.values_list("row_count", flat=True))

    def work_out(self) -> dict[str, Any]:
        try:
            results = Results(evidence_of(self.subject, rehearsal=self.rehearsal))
        except InputError as error:
            return {"refusal": str(error)}
        document = document_of(results)
        drawn = {name: files.draw(results, name, "svg").decode() for name in pictures_of(results)}
        # An address changes with its picture, so a page that refreshes itself fetches only then.
        addresses = {name: f"{name}.svg?{hash_value(svg)[:12]}" for name, svg in drawn.items()}
        links = links_of(self.subject, results, self._studies)
        return {
            "title": document.title,
            "document": html.fragment(document, addresses, links),
            "pictures": drawn,
            "provisional": results.provisional,
            "studies": [study.pk for study in studies_behind(self.subject)],
        }
