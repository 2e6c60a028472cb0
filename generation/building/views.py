from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from accounts.access import current_project
from accounts.pages import one_in_project, page_of, show_errors, table_download
from generation.building import report
from generation.building.forms import AskingForm
from generation.models import Dataset
from tacomet.errors import InputError


def asking_page(request: HttpRequest, form_class: type[AskingForm]) -> HttpResponse:
    """A step's page with a second button, which shows the estimate and starts nothing."""
    estimate = []
    if request.method != "POST":
        form = form_class(current_project(), initial=request.GET.dict())
    elif (form := form_class(current_project(), request.POST)).is_valid():
        try:
            if "estimate" not in request.POST:
                return redirect(form.start())
            estimate = report.describe_estimate(form.estimate())
        except InputError as error:
            show_errors(form, error)
    return render(request, "generation/building/ask.html", {"form": form, "estimate": estimate})


def report_page(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = _made_here(pk)
    facts, rows = report.report_of(dataset), dataset.filtered_rows.all()
    reason = request.GET.get("reason") if request.GET.get("reason") in facts["reasons"] else None
    context = {
        "dataset": dataset,
        "report": facts,
        "lines": report.describe_report(facts),
        "reasons": report.reason_counts(facts["reasons"]),
        "reason": reason,
        "page": page_of(request, rows.filter(reason=reason) if reason else rows),
        "lineage": {k: v for k, v in dataset.lineage.items() if not k.startswith("report")},
    }
    return render(request, "generation/building/report.html", context)


def report_download(request: HttpRequest, pk: int, suffix: str) -> HttpResponseBase:
    dataset = _made_here(pk)
    rows = report.filtered_table(dataset)
    return table_download(f"{dataset.name}-filtered", suffix, report.FILTERED_COLUMNS, rows)


def _made_here(pk: int) -> Dataset:
    dataset = one_in_project(Dataset, pk)
    if "report" not in dataset.lineage:
        raise Http404
    return dataset
