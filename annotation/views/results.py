"""A study's results as they stand: each output's label and answers, and agreement."""

from typing import Any

from django.core.paginator import Page
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.pages import one_in_project, page_of
from annotation.labels import judged_items
from annotation.models import Study
from annotation.progress import Agreement
from annotation.table_studies import TABLE, systems_in_table
from worker.snapshots import latest


def labels_page(request: HttpRequest, pk: int) -> HttpResponse:
    study = one_in_project(Study, pk)
    stored = {system.name: system for system in study.original.systems.order_by("id")}
    names = list(stored) or systems_in_table(study)
    shown = asked if (asked := request.GET.get("system")) in names else names[0]
    rows: QuerySet[Any]
    if study.task == TABLE:
        rows = study.original.table_rows.filter(Q(system=shown) | Q(rival=shown))
    else:
        rows = study.original.sources.filter(generation__system=stored[shown]).order_by("id")
        rows = rows.select_related("generation")
    page: Page[Any] = page_of(request, rows)
    judged = judged_items(study, (row.item_number for row in page))
    context = {
        "study": study,
        "names": names,
        "shown": shown,
        "system": stored.get(shown),
        "page": page,
        "rows": [(row, judged.get(row.item_number)) for row in page],
    }
    return render(request, "annotation/labels.html", context)


def agreement_page(request: HttpRequest, pk: int) -> HttpResponse:
    """The study's page fetches this part by itself, and less often than its counts."""
    study = one_in_project(Study, pk)
    context = {"study": study, "snapshot": latest(Agreement(study.pk))}
    return render(request, "annotation/agreement.html", context)
