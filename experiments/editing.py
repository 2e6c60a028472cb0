"""The pages on which experiments are made, edited and run."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.pages import act, file_download, listed, one_in_project, page_of, started
from experiments import saved
from experiments.forms import EditForm
from experiments.loops import loops_of
from experiments.models import SavedExperiment
from tacomet.errors import InputError
from worker import uploads
from worker.models import Job
from worker.services import send


def experiment_list(request: HttpRequest) -> HttpResponse:
    page = page_of(request, listed(request, SavedExperiment).select_related("job"))
    context = {"page": page, "loops": loops_of(list(page))}
    return render(request, "experiments/experiments.html", context)


def experiment_page(request: HttpRequest, pk: int) -> HttpResponse:
    experiment = one_in_project(SavedExperiment, pk)
    if started(form := EditForm(experiment, request.POST if request.method == "POST" else None)):
        messages.success(request, "Saved.")
        return redirect(experiment)
    experiment.refresh_from_db()
    [loop] = loops_of([experiment])
    context: dict[str, Any] = {"loop": loop, "form": form, "files": saved.files_of(experiment)}
    context |= {"asked": experiment.definition.endpoints_asked}
    context["digest"] = saved.digest_of(experiment)
    return render(request, "experiments/experiment.html", context)


def experiment_download(request: HttpRequest, pk: int) -> HttpResponseBase:
    experiment = one_in_project(SavedExperiment, pk)
    return file_download(experiment.name, "toml", experiment.text.encode())


@require_POST
def experiment_action(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    experiment = one_in_project(SavedExperiment, pk)

    def run() -> Job:
        prepared = saved.run(experiment, request.POST.get("confirm", ""))
        for warning in prepared.warnings:
            messages.warning(request, warning)
        return send(prepared.job)

    def attach() -> None:
        if not (sent := request.FILES.getlist("file")):
            raise InputError("Choose a file.")
        upload = uploads.keep(experiment.project, uploads.table_in(sent[0]))
        saved.attach(experiment, request.POST.get("key", ""), upload)

    actions: dict[str, Callable[[], Any]] = {
        "run": run,
        "attach": attach,
        "clone": lambda: saved.clone(experiment),
    }
    if action not in actions:
        raise Http404
    return act(request, experiment, actions[action])
