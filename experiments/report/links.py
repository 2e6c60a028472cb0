"""Where each figure on a report's page leads: to the rows that it was worked out from."""

from collections.abc import Sequence
from urllib.parse import urlencode

from django.urls import reverse

from annotation.models import Study
from experiments.models import Report
from experiments.report.choosing import choose_evaluations
from generation.models import GenerationSet
from tacomet.report import automatic
from tacomet.report.blocks import TableKey
from tacomet.report.html import Links
from tacomet.report.results import Results


def links_of(report: Report, results: Results, studies: Sequence[Study]) -> Links:
    names = [result.name for result in results.systems]
    stored = GenerationSet.objects.filter(project=report.project_id, name__in=names)
    systems = {system.name: system for system in stored} if results.is_of_quadruples else {}
    evaluations = choose_evaluations(report, list(systems.values()))
    rankings = {ranking.name: ranking.get_absolute_url() for ranking in report.rankings.all()}
    study_ids = {study.name: study.pk for study in studies}
    figures: dict[tuple[str, str], str] = {}
    pages = {name: system.get_absolute_url() for name, system in systems.items()}
    for name, system in systems.items():
        for statistic in (automatic.GEN_REF, automatic.INNER) if system.pk in evaluations else ():
            figures[name, statistic.title] = f"{pages[name]}?scores={evaluations[system.pk].pk}"
    for result in results.systems:
        for analysis in result.analyses:
            labels = reverse("labels", args=[study_ids[analysis.study.name]])
            labels += f"?{urlencode({'system': result.name})}"
            figures |= {(result.name, each.title): labels for each in analysis.statistics}
            pages.setdefault(result.name, labels)

    def link(table: TableKey, row: str, column: str) -> str:
        if table == "published":
            return ""
        if table == "rankings":
            return rankings.get(row, "")
        if column == "System" or table == "generations":
            return pages.get(row, "")
        return figures.get((row, column), "") if table == "results" else ""

    return link
