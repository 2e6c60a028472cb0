"""Reports on the dashboard."""

from collections.abc import Callable

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_POST

from accounts.pages import file_download, listed, one_in_project, page_of
from annotation.models import Study
from experiments.models import Report
from experiments.report.downloads import APPENDIX, name_of, picture_file, report_file
from experiments.report.gathering import evidence_of
from experiments.report.kept import ReportPage
from experiments.report.saving import report_for
from tacomet.errors import InputError
from tacomet.report import files
from tacomet.report.results import Results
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
    if suffix != APPENDIX and f".{suffix}" not in files.SUFFIXES:
        raise Http404
    return _or_refusal(request, pk, rehearsal, lambda results: report_file(results, suffix))


def picture(
    request: HttpRequest, pk: int, name: str, suffix: str, rehearsal: bool = False
) -> HttpResponseBase:
    if suffix == "pdf":
        return _or_refusal(request, pk, rehearsal, lambda found: picture_file(found, name, suffix))
    report = one_in_project(Report, pk)
    drawn = (latest(ReportPage(report.pk, rehearsal)).content or {}).get("pictures", {})
    if suffix != "svg" or name not in drawn:
        raise Http404
    title = name_of(report.name, name, simulated=rehearsal)
    return file_download(title, suffix, drawn[name].encode())


def _or_refusal(
    request: HttpRequest, pk: int, rehearsal: bool, send: Callable[[Results], HttpResponseBase]
) -> HttpResponseBase:
    report = one_in_project(Report, pk)
    try:
        return send(Results(evidence_of(report, rehearsal=rehearsal)))
    except InputError as error:  # such as a limit of the format
        messages.error(request, str(error))
        return redirect(report)
