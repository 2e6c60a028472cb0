from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from accounts.pages import act, chosen_ids, in_project, one_in_project, page_of
from worker import services
from worker.loss_curve import MOST_CURVES, loss_chart
from worker.models import Job, LogLine, LossPoint
from worker.presence import live_workers

_SHOWN = {
    "all": Job.State.values,
    "waiting or running": Job.ACTIVE,
    "failed or stopped": Job.RESUMABLE,
}
_RUNS_OFFERED = 50


def job_list(request: HttpRequest) -> HttpResponse:
    shown = asked if (asked := request.GET.get("show", "")) in _SHOWN else "all"
    jobs = in_project(Job).exclude(queue=Job.Queue.INTERACTIVE).filter(state__in=_SHOWN[shown])
    workers = live_workers()
    # Other projects' jobs too, since they keep a worker busy. The page does not name those.
    running = {
        (j.host, j.pid): j for j in Job.objects.filter(state=Job.State.RUNNING).defer("arguments")
    }
    waiting = Job.objects.filter(state=Job.State.QUEUED).order_by().values_list("queue")
    queued = dict(waiting.annotate(Count("id")))
    context = {
        "page": page_of(request, jobs),
        "filters": _SHOWN,
        "shown": shown,
        "workers": [
            (w, running.get((w.host, w.pid)), sum(queued.get(queue, 0) for queue in w.queues))
            for w in workers
        ],
        "unserved": [q for q in queued if not any(q in worker.queues for worker in workers)],
    }
    return render(request, "worker/jobs.html", context)


def losses_page(request: HttpRequest) -> HttpResponse:
    trainings = in_project(Job).filter(Exists(LossPoint.objects.filter(job=OuterRef("pk"))))
    offered = list(trainings[:_RUNS_OFFERED])
    chosen = list(trainings.filter(pk__in=chosen_ids(request.GET, "job")))
    chosen = chosen or [job for job in offered if job.kind == offered[0].kind][:4]
    context = {
        "offered": list(dict.fromkeys([*offered, *chosen])),
        "chosen": chosen[:MOST_CURVES],
        "most": MOST_CURVES,
        "chart": loss_chart(chosen[:MOST_CURVES][::-1]),
        "is_live": any(job.is_active for job in chosen),
    }
    return render(request, "worker/losses.html", context)


def job_page(request: HttpRequest, pk: int) -> HttpResponse:
    job = one_in_project(Job, pk)
    if job.state == Job.State.DONE and "HX-Request" in request.headers:
        return HttpResponseClientRedirect(job.result["page"])  # it has ended while being watched
    steps = job.steps.order_by("id")
    current = steps.filter(state=Job.State.RUNNING).last() or job
    log = LogLine.objects.filter(job__in=[job, *steps])
    context = {
        "job": job,
        "current": current,
        "chart": loss_chart([current]),
        "steps": steps,
        "log": log,
    }
    return render(request, "worker/job.html", context)


@require_POST
def cancel_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = one_in_project(Job, pk)
    return act(request, "jobs" if "listed" in request.POST else job, lambda: services.cancel(job))


@require_POST
def resume_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = one_in_project(Job, pk)
    return act(request, job, lambda: services.send(services.resume(job)))
