from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from accounts.pages import act, in_project
from accounts.stored import default_project
from annotation.models import Study
from experiments.definition import read_experiment
from experiments.models import KINDS
from experiments.preparing import EXPERIMENT, prepare
from worker.models import Job
from worker.services import send

STARTER = Path(__file__).with_name("starter") / "starter.toml"
_LATEST = 8


def home(request: HttpRequest) -> HttpResponse:
    jobs = in_project(Job).exclude(queue=Job.Queue.INTERACTIVE)
    context = {
        "counts": {name: in_project(kind).count() for name, kind in KINDS.items()},
        "experiments": jobs.filter(kind=EXPERIMENT.name)[:_LATEST],
        "unfinished": jobs.filter(state__in=[*Job.ACTIVE, *Job.RESUMABLE], parent=None).exclude(
            kind=EXPERIMENT.name
        )[:_LATEST],
        "open_studies": in_project(Study).filter(state=Study.State.OPEN)[:_LATEST],
    }
    return render(request, "experiments/home.html", context)


@require_POST
def run_starter(request: HttpRequest) -> HttpResponse:
    def start() -> Job:
        return send(prepare(default_project(), read_experiment(STARTER), STARTER.parent).job)

    return act(request, "home", start)
