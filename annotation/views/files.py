"""A researcher's pages for a study that goes through files."""

import io

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from accounts.pages import act, download_name, one_in_project
from annotation.campaigns import files
from annotation.models import Study
from tacomet.batches.yahoo import ResultColumns
from tacomet.errors import InputError, counted
from tacomet.tables import TableFile
from worker.uploads import table_in


def _uploaded(request: HttpRequest, name: str) -> TableFile | None:
    sent = request.FILES.get(name)
    return table_in(sent) if isinstance(sent, UploadedFile) else None


@require_POST
def tasks_download(request: HttpRequest, pk: int) -> HttpResponseBase:
    study, file = one_in_project(Study, pk), io.BytesIO()
    try:
        if "design" in request.POST:
            file.write(files.page_template(study).encode())
            name = download_name(f"{study} design", "html")
        else:
            template, reissue = _uploaded(request, "template"), "reissue" in request.POST
            done = files.export_tasks(study, file, template=template, reissue=reissue)
            for warning in done.warnings:
                messages.warning(request, warning)
            suffix = files.SUFFIXES[study.campaign.terms.layout]
            name = download_name(f"{study} tasks {done.answers_each} answers each", suffix)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(study)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name)


@require_POST
def results_upload(request: HttpRequest, pk: int) -> HttpResponse:
    study = one_in_project(Study, pk)

    def read() -> None:
        if (file := _uploaded(request, "file")) is None:
            raise InputError("Choose a results file.")
        kinds = ("question", "annotator", "answer", "amount")
        columns = ResultColumns(*(request.POST.get(kind) or None for kind in kinds))
        done = files.import_results(study, file, columns)
        messages.success(
            request, f"Read {counted(done.assignments, 'assignment')}, {done.new:,} new."
        )
        for warning in done.warnings:
            messages.warning(request, warning)

    return act(request, study, read)
