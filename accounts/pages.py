"""What the dashboard's views share: lookups within the project, lists, forms and downloads."""

import tempfile
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import (
    FileResponse,
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    QueryDict,
    StreamingHttpResponse,
)
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from accounts.access import current_actor, current_project, require
from accounts.forms import StepForm, is_id
from accounts.middleware import REFUSED
from accounts.models import Role, Stored
from tacomet.errors import InputError
from tacomet.tables import TABLE_SUFFIXES, Rows, text_pieces, write_table

PREVIEW = "preview"  # the name of a button that shows a form again, and starts nothing
_TEXT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "tsv": "text/tab-separated-values; charset=utf-8",
    "jsonl": "application/jsonl; charset=utf-8",
}
_PAGE_ROWS = 50


def in_project[M: Model](kind: type[M]) -> QuerySet[M]:
    return kind._default_manager.filter(project=current_project())


def listed[S: Stored](request: HttpRequest, kind: type[S]) -> QuerySet[S]:
    """For a list, which shows the archived things only when it is asked to."""
    return in_project(kind).filter(archived="archived" in request.GET)


def one_in_project[M: Model](kind: type[M], pk: int) -> M:
    """A link may lead into another of the actor's projects, which then becomes the current one."""
    actor = current_actor()
    found = get_object_or_404(kind._default_manager, pk=pk, project__in=list(actor.memberships))
    actor.enter(vars(found)["project_id"])
    return found


def chosen_ids(given: QueryDict, name: str) -> list[int]:
    return [int(pk) for pk in given.getlist(name) if is_id(pk)]


def page_of[M: Model](request: HttpRequest, rows: QuerySet[M], count: int | None = None) -> Page[M]:
    """A `count` that is known saves the database from counting."""
    paginator = Paginator(rows, _PAGE_ROWS)
    if count is not None:
        paginator.count = count
    return paginator.get_page(request.GET.get("page"))


def step_page(request: HttpRequest, form_class: type[StepForm]) -> HttpResponse:
    """Show the form, filled from the query; when it is sent, start the step and go to its page."""
    require(Role.RESEARCHER, current_project(), "start new work")
    form = form_of(request, form_class)
    if made := None if PREVIEW in request.POST else started(form):
        for warning in form.warnings:
            messages.warning(request, warning)
        return redirect(made)
    if PREVIEW in request.POST:
        form.keep_quiet()
    return render(request, form.template, {"form": form})


def form_of[F: StepForm](request: HttpRequest, form_class: type[F]) -> F:
    if request.method == "POST":
        return form_class(current_project(), request.POST, request.FILES)
    initial = {key: v[0] if len(v) == 1 else v for key, v in request.GET.lists()}
    return form_class(current_project(), initial=initial)


def started(form: StepForm) -> Any:
    """What the form's step returns or, if it was not sent or is refused, None."""
    try:
        return form.start() if form.is_valid() else None
    except InputError as error:
        show_errors(form, error)
        return None


def show_errors(form: StepForm, error: Exception) -> None:
    """A line that starts with a field's name goes beside that field, as does one about its file."""
    for line in str(error).splitlines():
        name, _, cause = line.partition(": ")
        if name in form.fields:
            form.add_error(name, cause)
        else:
            form.add_error(form.field_at_fault(name), line)


def act(request: HttpRequest, back_to: Any, action: Callable[[], Any]) -> HttpResponse:
    """Run a button's action, and go to what it returns. A refusal is shown on `back_to`.

    There, `refused` holds the refusal and what was typed, under the last part of this address.
    """
    try:
        return redirect(action() or back_to)
    except InputError as error:
        messages.error(request, str(error))
        typed = {k: v for k, v in request.POST.dict().items() if k != "csrfmiddlewaretoken"}
        form = request.path.rstrip("/").rpartition("/")[2].replace("-", "_")
        request.session[REFUSED] = {form: typed | {"error": str(error)}}
        return redirect(back_to)


def download_name(name: str, suffix: str) -> str:
    return f"{slugify(name, allow_unicode=True) or 'download'}.{suffix}"


def file_download(name: str, suffix: str, content: bytes) -> HttpResponseBase:
    return FileResponse(BytesIO(content), as_attachment=True, filename=download_name(name, suffix))


def table_download(name: str, suffix: str, header: Sequence[str], rows: Rows) -> HttpResponseBase:
    """Text is sent as it is read. A workbook can be sent only once it is whole."""
    if f".{suffix}" not in TABLE_SUFFIXES:
        raise Http404
    name = download_name(name, suffix)
    if suffix in _TEXT_TYPES:
        disposition = {"Content-Disposition": content_disposition_header(True, name)}
        pieces = text_pieces(f".{suffix}", header, rows)
        return StreamingHttpResponse(pieces, _TEXT_TYPES[suffix], headers=disposition)
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    try:
        write_table(file, f".{suffix}", header, rows)
    except InputError as error:
        file.close()
        return HttpResponse(str(error), content_type="text/plain", status=400)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name)
