import click

from accounts.models import Project
from config.cli.common import in_store, queue_option
from config.cli.following import run_job
from config.cli.output import Said, text_table
from tacomet.errors import InputError
from worker import services
from worker.models import Job
from worker.recovery import recover_lost_jobs

_LISTED = 50
_number_argument = click.argument("number", type=click.IntRange(1, 2**63 - 1))


def _find(project: Project, number: int) -> Job:
    recover_lost_jobs()
    if found := Job.objects.filter(project=project, pk=number).first():
        return found
    raise InputError(f"There is no job {number}. `tacomet job list` shows them.")


def _progress(found: Job) -> str:
    return f"{found.phase}: {found.done:,} of {found.total:,}" if found.total else ""


@click.group()
def job() -> None:
    """Follow, cancel and resume jobs."""


@job.command("list")
@in_store
def list_jobs(project: Project) -> Said:
    """Show the latest jobs."""
    recover_lost_jobs()
    jobs = Job.objects.filter(project=project)[:_LISTED]
    rows = [(found.pk, found.title, found.state, _progress(found)) for found in jobs]
    return Said(
        {"jobs": list(map(services.describe, jobs))},
        text_table(("job", "title", "state", "progress"), rows),
    )


@job.command()
@_number_argument
@in_store
def show(project: Project, number: int) -> Said:
    """Show a job's state and log."""
    found = _find(project, number)
    log = [f"{line.at:%Y-%m-%d %H:%M:%S}  {line.text}" for line in found.log.all()]
    lines = [f"Job {number}, {found.title}: {found.state}", _progress(found), *log, found.error]
    return Said(services.describe(found) | {"log": log}, "\n".join(filter(None, lines)))


@job.command()
@_number_argument
@in_store
def cancel(project: Project, number: int) -> Said:
    """End a job for good, and discard its checkpoint."""
    services.cancel(_find(project, number))
    found = _find(project, number)
    state = "will stop in a moment" if found.is_active else "is cancelled"
    return Said(services.describe(found), f"Job {number} {state}.")


@job.command()
@_number_argument
@queue_option
@in_store
def resume(project: Project, number: int, queue: bool) -> Said:
    """Go on with an unfinished job, from its checkpoint."""
    found = _find(project, number)
    found = found if found.is_active else services.resume(found)
    return run_job(found, lambda result: Said(result, f"Job {number} is done."), queue=queue)
