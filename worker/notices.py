"""Noting what people are to be told. It is stored with the change, and a worker sends it."""

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Membership
from worker.kinds import kind_named
from worker.models import Hook, Job, Notice

# Dotted paths of functions that look for things to tell, in the projects whose ids they are given.
WATCHERS: list[str] = []


def _readers() -> QuerySet[Membership]:
    wanting = Membership.objects.filter(wants_email=True).exclude(user__email="")
    return wanting if settings.SENDS_EMAIL else wanting.none()


def _hooks() -> QuerySet[Hook]:
    return Hook.objects.filter(name__in=list(settings.WEBHOOKS))


def projects_with_listeners() -> set[int]:
    return {pk for rows in (_readers(), _hooks()) for pk in rows.values_list("project", flat=True)}


def post(project_id: int, event: str, key: str, text: str, page: str) -> None:
    """Nobody is told twice under one `key`."""
    emails = _readers().filter(project=project_id).values_list("user__email", flat=True)
    hooks = _hooks().filter(project=project_id).values_list("name", flat=True)
    wanted = {(Notice.Way.EMAIL.value, address) for address in emails}
    wanted |= {(Notice.Way.WEBHOOK.value, name) for name in hooks}
    told = Notice.objects.filter(project=project_id, key=key).values_list("way", "recipient")
    facts = {"project_id": project_id, "event": event, "key": key, "text": text, "page": page}
    Notice.objects.bulk_create(
        (
            Notice(**facts, way=way, recipient=recipient, due_at=timezone.now())
            for way, recipient in sorted(wanted - set(told) if wanted else ())
        ),
        ignore_conflicts=True,
    )


def job_ended(job: Job, state: str) -> None:
    is_quiet, is_done = kind_named(job.kind).quiet, state == Job.State.DONE
    if job.parent_id or job.queue == Job.Queue.INTERACTIVE or (is_quiet and is_done):
        return
    # A quiet job is tried again by itself, and one message about that is enough.
    key = f"job {job.pk} {state} {0 if is_quiet else job.attempt}"
    text = f"{job.title}: {'done' if is_done else 'failed'}"
    post(job.project_id, f"job.{state}", key, text, job.get_absolute_url())
