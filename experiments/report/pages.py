"""Reports on the dashboard."""

from io import BytesIO

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_POST

from accounts.pages import download_name, in_project, one_in_project, page_of
from annotation.models import Study
from experiments.models import Report
from experiments.report.gathering import evidence_of, studies_behind
from experiments.report.saving import report_for
from tacomet.errors import InputError
from tacomet.hashing import hash_value
from tacomet.report import files, html
from tacomet.report.document import document_of, pictures_of
from tacomet.report.results import Results, results_of

_PICTURE_FORMATS = ("svg", "pdf")


def report_list(request: HttpRequest) -> HttpResponse:
    page = page_of(request, in_project(Report).prefetch_related("systems", "studies"))
    return render(request, "experiments/reports.html", {"page": page})


@require_POST
def report_on_study(request: HttpRequest, pk: int) -> HttpResponse:
    study = one_in_project(Study, pk)
    report = report_for([], [study.original])
    return redirect(report.rehearsal_url if study.simulated else report)


def report_page(request: HttpRequest, pk: int, rehearsal: bool = False) -> HttpResponse:
    report = one_in_project(Report, pk)
    try:
        results = results_of(evidence_of(report, rehearsal=rehearsal))
    except InputError as error:
        messages.error(request, str(error))
        return redirect(report)
    studies, document = studies_behind(report), document_of(results)
    # The addresses change with the figures, so a page that refreshes itself redraws only then.
    version = hash_value([repr(each.figures) for each in results.systems])[:12]
    pictures = {name: f"{name}.svg?{version}" for name in pictures_of(results)}
    context = {
        "report": report,
        "results": results,
        "title": document.title,
        "document": mark_safe(html.fragment(document, pictures)),
        "pictures": pictures,
        "studies": studies,
        "has_rehearsal": any(study.rehearsals.exists() for study in studies),
    }
    return render(request, "experiments/report.html", context)


def download(
    request: HttpRequest, pk: int, suffix: str, rehearsal: bool = False
) -> HttpResponseBase:
    if f".{suffix}" not in files.SUFFIXES:
        raise Http404
    results = _results(pk, rehearsal)
    try:
        return _file(results, files.render(results, f".{suffix}"), "", suffix)
    except InputError as error:  # past a limit of the format
        messages.error(request, str(error))
        return redirect("report", pk)


def appendix(request: HttpRequest, pk: int, rehearsal: bool = False) -> HttpResponseBase:
    results = _results(pk, rehearsal)
    return _file(results, files.render_appendix(results), " appendix", "tex")


def picture(
    request: HttpRequest, pk: int, name: str, suffix: str, rehearsal: bool = False
) -> HttpResponseBase:
    if suffix not in _PICTURE_FORMATS or name not in pictures_of(
        results := _results(pk, rehearsal)
    ):
        raise Http404
    return _file(results, files.draw(results, name, suffix), f" {name}", suffix)


def _results(pk: int, rehearsal: bool) -> Results:
    try:
        return results_of(evidence_of(one_in_project(Report, pk), rehearsal=rehearsal))
    except InputError:
        raise Http404 from None


def _file(results: Results, content: bytes, part: str, suffix: str) -> HttpResponseBase:
    name = download_name(results.evidence.title + part + " simulated" * results.simulated, suffix)
    return FileResponse(BytesIO(content), as_attachment=True, filename=name)
