"""Reports and plans."""

from typing import Annotated, Literal

from django.http import HttpRequest, HttpResponseBase
from pydantic import Field

from accounts.pages import one_in_project
from annotation.models import Study
from config.api.app import api
from config.api.calls import A_FILE, file_or_none, named
from config.api.shapes import Body, Facts, File, Name, Ref, Reply, Several, Thing
from config.api.things import facts_of
from experiments.models import Report
from experiments.report.downloads import picture_file, report_file
from experiments.report.gathering import evidence_of
from experiments.report.saving import report_for
from generation.models import GenerationSet
from reasoning.models import Ranking
from tacomet.errors import InputError
from tacomet.planning.options import PlanOptions
from tacomet.report.results import Results

ReportFormat = Literal["tex", "appendix.tex", "md", "html", "zip", "csv", "tsv", "jsonl", "xlsx"]


class NewReport(Body):
    generations: Annotated[list[Ref], Several] = []
    studies: Annotated[list[Ref], Several] = []
    rankings: Annotated[list[Ref], Several] = []
    name: Name | None = None
    published: bool = Field(False, description="Add the paper's table.")


class ResultFacts(Reply):
    systems: list[Facts]
    comparisons: list[Facts]
    provisional: bool
    simulated: bool


class Planning(Body):
    pilot: Ref | None = Field(None, description="A study with some answers.")
    file: File | None = Field(None, description="A pilot's answers, in place of a study.")
    items: File | None = None
    settings: PlanOptions = Field(default_factory=PlanOptions)


def _results(pk: int, rehearsal: bool) -> Results:
    return Results(evidence_of(one_in_project(Report, pk), rehearsal=rehearsal))


@api.post("/reports", response=Thing)
def make_report(request: HttpRequest, body: NewReport) -> Facts:
    """The report on just these things, which is made if there is none yet."""
    report = report_for(
        [named(GenerationSet, ref) for ref in body.generations],
        [named(Study, ref) for ref in body.studies],
        [named(Ranking, ref) for ref in body.rankings],
        name=body.name or "",
        beside_published=body.published,
    )
    return facts_of(report)


@api.get("/reports/{int:pk}/results", response=ResultFacts)
def read_results(request: HttpRequest, pk: int, rehearsal: bool = False) -> Facts:
    """From the answers so far: people's or, with `rehearsal`, simulated ones."""
    return _results(pk, rehearsal).as_json()


@api.get("/reports/{int:pk}/file", **A_FILE)
def export_report(
    request: HttpRequest, pk: int, format: ReportFormat = "tex", rehearsal: bool = False
) -> HttpResponseBase:
    """A zip is a release bundle."""
    return report_file(_results(pk, rehearsal), format)


@api.get("/reports/{int:pk}/pictures/{name}", **A_FILE)
def export_picture(
    request: HttpRequest,
    pk: int,
    name: str,
    format: Literal["pdf", "svg"] = "pdf",
    rehearsal: bool = False,
) -> HttpResponseBase:
    """`intervals`, `plot` or `ranking`."""
    return picture_file(_results(pk, rehearsal), name, format)


@api.post("/plans", response=Reply)
def plan(request: HttpRequest, body: Planning) -> Facts:
    """What it takes to detect a difference, or what a budget can detect. Nothing is stored."""
    from experiments.planning.service import plan_study  # deferred: scipy is slow to import
    from tacomet.planning import telling

    if body.pilot and body.file:
        raise InputError("file: give a pilot study or a file, not both")
    source = named(Study, body.pilot) if body.pilot else file_or_none(body.file)
    planned, simulated, warnings = plan_study(body.settings, source, file_or_none(body.items))
    return telling.as_json(planned) | {"simulated": simulated, "warnings": warnings}
