"""The world went on after a backup was made. Nothing that it may have done is done again."""

from dataclasses import dataclass
from datetime import datetime

from accounts.access import Actor, acting, audit
from accounts.models import Project, SignInLink
from accounts.sign_in import FIRST_USER
from annotation.campaigns.restored import RESTORED, doubt_campaigns
from worker.models import Job, Notice, Snapshot, Worker


@dataclass(frozen=True)
class Held:
    """What waits for an owner's word."""

    studies: list[str]
    jobs: list[int]


def hold_back(made_at: datetime) -> Held:
    source = f"a backup of {made_at:%Y-%m-%d %H:%M} UTC"
    with acting(Actor(FIRST_USER, "command line", is_local=True)):
        for project in Project.objects.all():
            audit(RESTORED, project, f"From {source}.")
    SignInLink.objects.all().delete()  # each works once, and may have been used
    Worker.objects.all().delete()
    Snapshot.objects.all().delete()  # another release may have worked them out
    Notice.objects.exclude(due_at=None).update(
        due_at=None, problem=f"Not sent, since it may have gone out after {source}."
    )
    return Held(doubt_campaigns(source), _stop_paid_jobs(source))


def _stop_paid_jobs(source: str) -> list[int]:
    """A language service cannot be asked what it has answered since, or what that cost."""
    active = Job.objects.filter(state__in=Job.ACTIVE)
    paid = list(active.filter(spends=True, cancel_requested=False))
    for job in paid:
        job.log.create(
            text=f"Stopped on restoring {source}. Resuming it buys again the replies that came "
            "after that, and its cap does not count what they cost."
        )
    stopped = [job.pk for job in paid]
    active.filter(pk__in=stopped).update(state=Job.State.STOPPED, seconds_left=None)
    active.filter(cancel_requested=False).update(state=Job.State.QUEUED, sent_at=None)
    return sorted(stopped)
