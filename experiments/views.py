"""The home page."""

from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from accounts.access import current_project
from accounts.pages import act, in_project
from annotation import alerts
from annotation.models import Study
from experiments import saved
from experiments.loops import loops_of
from experiments.models import KINDS, SavedExperiment
from worker.models import Job
from worker.services import send

STARTER = Path(__file__).with_name("starter") / "starter.toml"
_LATEST, _MOST_STUDIES = 8, 50
_BY_HAND = ("datasets", "models", "generations", "studies", "reports")


def home(request: HttpRequest) -> HttpResponse:
    jobs = in_project(Job).filter(parent=None).exclude(queue=Job.Queue.INTERACTIVE)
    counts = {name: in_project(KINDS[name]).filter(archived=False).count() for name in _BY_HAND}
    experiments = in_project(SavedExperiment).filter(archived=False).select_related("job")
    studies = list(alerts.under_way(in_project(Study))[:_MOST_STUDIES])
    loops = loops_of(list(experiments[:_LATEST]))
    active = jobs.filter(state__in=Job.ACTIVE)
    context = {
        "counts": counts,
        "next_step": _next_step(counts),
        "loops": loops,
        "stopped": jobs.filter(state__in=Job.RESUMABLE)[:_LATEST],
        "needs": [(study, *need) for study in studies for need in alerts.needs(study)],
        "running": active.exclude(pk__in=[loop.experiment.job_id or 0 for loop in loops])[:_LATEST],
        "open_studies": [study for study in studies if study.state == Study.State.OPEN][:_LATEST],
    }
    return render(request, "experiments/home.html", context)


def _next_step(counts: dict[str, int]) -> str:
    """The one after the furthest that has been taken, since generations can be imported."""
    reached = max((at for at, name in enumerate(_BY_HAND, 1) if counts[name]), default=0)
    return (*_BY_HAND, "")[reached]


@require_POST
def run_starter(request: HttpRequest) -> HttpResponse:
    return act(request, "home", lambda: send(saved.run_file(current_project(), STARTER).job))
