"""Reports on the dashboard."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_POST

from accounts.pages import file_download, listed, one_in_project, page_of
from annotation.models import Study
from experiments.models import Report
from experiments.report.gathering import evidence_of
from experiments.report.kept import ReportPage, ReportPictures
from experiments.report.saving import report_for
from tacomet.errors import InputError
from tacomet.report import files
from tacomet.report.document import pictures_of
from tacomet.report.results import Results, results_of
from worker.snapshots import latest


def report_list(request: HttpRequest) -> HttpResponse:
    page = page_of(request, listed(request, Report).prefetch_related("systems", "studies"))
    return render(request, "experiments/reports.html", {"page": page})


@require_POST
def report_on_study(request: HttpRequest, pk: int) -> HttpResponse:
    study = one_in_project(Study, pk)
    report = report_for([], [study.original])
    return redirect(report.rehearsal_url if study.simulated else report)


def report_page(request: HttpRequest, pk: int, rehearsal: bool = False) -> HttpResponse:
    report = one_in_project(Report, pk)
    snapshot = latest(ReportPage(report.pk, rehearsal))
    shown = snapshot.content or {}
    if "refusal" in shown and not snapshot.refresh:
        messages.error(request, shown["refusal"])
        return redirect(report if rehearsal else "reports")
    studies = Study.objects.filter(pk__in=shown.get("studies", ())).order_by("id")
    context = {
        "report": report,
        "rehearsal": rehearsal,
        "snapshot": snapshot,
        "shown": shown,
        "document": mark_safe(shown.get("document", "")),
        "studies": studies,
        "has_rehearsal": Study.objects.filter(rehearsal_of__in=studies).exists(),
    }
    return render(request, "experiments/report.html", context)


def download(
    request: HttpRequest, pk: int, suffix: str, rehearsal: bool = False
) -> HttpResponseBase:
    if f".{suffix}" not in files.SUFFIXES:
        raise Http404
    results = _results(pk, rehearsal)
    try:
        return _file(
            results.evidence.title, rehearsal, files.render(results, f".{suffix}"), "", suffix
        )
    except InputError as error:  # past a limit of the format
        messages.error(request, str(error))
        return redirect("report", pk)


def appendix(request: HttpRequest, pk: int, rehearsal: bool = False) -> HttpResponseBase:
    results = _results(pk, rehearsal)
    return _file(
        results.evidence.title, rehearsal, files.render_appendix(results), " appendix", "tex"
    )


def picture(
    request: HttpRequest, pk: int, name: str, suffix: str, rehearsal: bool = False
) -> HttpResponseBase:
    if suffix == "svg":
        report = one_in_project(Report, pk)
        drawn = latest(ReportPictures(report.pk, rehearsal)).content.get("drawn", {})
        if name in drawn:
            return _file(report.name, rehearsal, drawn[name].encode(), f" {name}", suffix)
    elif suffix == "pdf" and name in pictures_of(results := _results(pk, rehearsal)):
        content = files.draw(results, name, suffix)
        return _file(results.evidence.title, rehearsal, content, f" {name}", suffix)
    raise Http404


def _results(pk: int, rehearsal: bool) -> Results:
    try:
        return results_of(evidence_of(one_in_project(Report, pk), rehearsal=rehearsal))
    except InputError:
        raise Http404 from None


def _file(title: str, simulated: bool, content: bytes, part: str, suffix: str) -> HttpResponseBase:
    return file_download(title + part + " simulated" * simulated, suffix, content)
