"""Jobs and workers."""

from django.http import HttpRequest, HttpResponseBase
from ninja import Query
from pydantic import Field

from accounts.pages import in_project, one_in_project
from config.api.app import api
from config.api.calls import A_FILE, Page, Paging, paged, queued, table_reply
from config.api.shapes import Facts, JobFacts, TableFormat
from worker import services
from worker.models import Job
from worker.presence import live_workers


class Watched(JobFacts):
    step: JobFacts | None = Field(description="Of an experiment: the step that is running.")
    loss: float | None = Field(description="The latest, of a training.")


@api.get("/jobs", response=Page[JobFacts])
def list_jobs(request: HttpRequest, paging: Query[Paging], state: Job.State | None = None) -> Facts:
    """The latest first."""
    jobs = in_project(Job).defer("arguments")
    return paged(jobs.filter(state=state) if state else jobs, paging, services.describe)


@api.get("/jobs/{int:pk}", response=Watched)
def read_job(request: HttpRequest, pk: int) -> Facts:
    """Its progress and, once it is done, its result."""
    job = one_in_project(Job, pk)
    step = job.steps.filter(state=Job.State.RUNNING).first()
    loss = (step or job).losses.order_by("step").values_list("loss", flat=True).last()
    return services.describe(job) | {"step": step and services.describe(step), "loss": loss}


@api.get("/jobs/{int:pk}/log", response=Page[Facts])
def read_log(request: HttpRequest, pk: int, paging: Query[Paging]) -> Facts:
    """The earliest line first."""
    return paged(one_in_project(Job, pk).log.values("at", "text"), paging, dict)


@api.get("/jobs/{int:pk}/losses", **A_FILE)
def export_losses(request: HttpRequest, pk: int, format: TableFormat = "jsonl") -> HttpResponseBase:
    """A training's loss at each step."""
    job, columns = one_in_project(Job, pk), ("step", "loss")
    rows = job.losses.order_by("step").values_list(*columns).iterator(10_000)
    return table_reply(f"{job} losses", format, columns, rows)


@api.post("/jobs/{int:pk}/cancel", response=JobFacts)
def cancel_job(request: HttpRequest, pk: int) -> Facts:
    """End it for good. A running one stops in a moment."""
    services.cancel(one_in_project(Job, pk))
    return services.describe(one_in_project(Job, pk))


@api.post("/jobs/{int:pk}/resume", response=JobFacts)
def resume_job(request: HttpRequest, pk: int) -> Facts:
    """Go on with a stopped or failed job, from its checkpoint."""
    return queued(services.resume(one_in_project(Job, pk)))


@api.get("/workers", response=list[Facts])
def list_workers(request: HttpRequest) -> list[Facts]:
    """Those that are alive, with their queues and devices."""
    fields = ("host", "pid", "queues", "devices", "seen_at")
    return [{name: getattr(worker, name) for name in fields} for worker in live_workers()]
