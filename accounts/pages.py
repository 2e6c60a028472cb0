"""What the dashboard's views share: lookups within the project, lists, forms and downloads."""

import tempfile
from collections.abc import Callable, Sequence
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify

from accounts.forms import StepForm
from accounts.stored import default_project
from tacomet.errors import InputError
from tacomet.tables import TABLE_SUFFIXES, Rows, write_table

_PAGE_ROWS = 50
_MATCHES_LISTED = 2000


def in_project[M: Model](kind: type[M]) -> QuerySet[M]:
    return kind._default_manager.filter(project=default_project())


def one_in_project[M: Model](kind: type[M], pk: int) -> M:
    return get_object_or_404(in_project(kind), pk=pk)


def page_of[M: Model](request: HttpRequest, rows: QuerySet[M], count: int | None = None) -> Page[M]:
    """A `count` that is known saves the database from counting."""
    paginator = Paginator(rows, _PAGE_ROWS)
    if count is not None:
        paginator.count = count
    return paginator.get_page(request.GET.get("page"))


def page_of_search[M: Model](request: HttpRequest, matches: QuerySet[M]) -> Page[M]:
    """For a filter that reads every row. Counting and then fetching would read them twice."""
    ids = list(matches.values_list("pk", flat=True)[: _MATCHES_LISTED + 1])
    if len(ids) > _MATCHES_LISTED:  # so many that a page's rows are soon found
        return page_of(request, matches)
    return page_of(request, matches.model._default_manager.filter(pk__in=ids), len(ids))


def step_page(request: HttpRequest, form_class: type[StepForm]) -> HttpResponse:
    """Show the form, filled from the query; when it is sent, start the step and go to its page."""
    if request.method != "POST":
        initial = {key: v[0] if len(v) == 1 else v for key, v in request.GET.lists()}
        form = form_class(default_project(), initial=initial)
    elif (form := form_class(default_project(), request.POST, request.FILES)).is_valid():
        try:
            started = form.start()
        except InputError as error:
            show_errors(form, error)
        else:
            for warning in form.warnings:
                messages.warning(request, warning)
            return redirect(started)
    return render(request, "step.html", {"form": form})


def show_errors(form: StepForm, error: Exception) -> None:
    """A line that starts with a field's name goes beside that field."""
    for line in str(error).splitlines():
        name, _, cause = line.partition(": ")
        form.add_error(*((name, cause) if name in form.fields else (None, line)))


def act(request: HttpRequest, back_to: Any, action: Callable[[], Any]) -> HttpResponse:
    """Run a button's action, and go to what it returns. A refusal is shown on `back_to`."""
    try:
        return redirect(action() or back_to)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(back_to)


def download_name(name: str, suffix: str) -> str:
    return f"{slugify(name, allow_unicode=True) or 'download'}.{suffix}"


def table_download(name: str, suffix: str, header: Sequence[str], rows: Rows) -> HttpResponseBase:
    if f".{suffix}" not in TABLE_SUFFIXES:
        raise Http404
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    try:
        write_table(file, f".{suffix}", header, rows)
    except InputError as error:
        file.close()
        return HttpResponse(str(error), content_type="text/plain", status=400)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=download_name(name, suffix))
