"""Sending notices by email and webhook, and trying again for a few hours."""

import hmac
import json
from collections.abc import Iterator
from datetime import timedelta
from html import escape
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.module_loading import import_string

from accounts.models import Project
from worker import notices
from worker.kinds import JobKind
from worker.models import Job, Notice
from worker.services import request_job

if TYPE_CHECKING:
    from worker.running import Publish, Run

DELIVER = JobKind(
    "deliver",
    "worker.delivering.deliver_job",
    Job.Queue.DEFAULT,
    due="worker.delivering.due_deliveries",
    quiet=True,
)
SIGNATURE_HEADER = "X-Tacomet-Signature"
MOST_TRIES = 8
_FIRST_WAIT = timedelta(minutes=1)  # doubled after each failure
_SECONDS_FOR_A_CALL = 10
_AT_A_TIME = 5  # so that a dead server never keeps this queue from its payments for long


def _due() -> QuerySet[Notice]:
    return Notice.objects.filter(due_at__lte=timezone.now())


def due_deliveries() -> Iterator[Job]:
    if listening := notices.projects_with_listeners():
        for watcher in notices.WATCHERS:
            import_string(watcher)(listening)
    for project in Project.objects.filter(pk__in=_due().values("project")):
        yield request_job(project, DELIVER, "Send notices", {}, routine=True)


def deliver_job(run: Run) -> Publish:
    for notice in _due().filter(project=run.job.project).order_by("id")[:_AT_A_TIME]:
        run.stop_if_asked()
        notice.problem = (_mail if notice.way == Notice.Way.EMAIL else _call)(notice)
        notice.tries += 1
        again = timezone.now() + _FIRST_WAIT * 2 ** (notice.tries - 1)
        notice.due_at = again if notice.problem and notice.tries < MOST_TRIES else None
        notice.save(update_fields=["problem", "tries", "due_at"])
    return lambda: {"name": "Notices", "page": reverse("notices")}


def _mail(notice: Notice) -> str:
    """Returns what went wrong. Never an error's own text, which may quote a password."""
    text = f"{notice.text}\n\n{settings.PUBLIC_URL}{notice.page}"
    subject = " ".join(f"[{notice.project}] {notice.text}".split())
    try:
        send_mail(subject, text, None, [notice.recipient])
    except OSError as error:
        return f"The mail server failed ({type(error).__name__})."
    return ""


def _call(notice: Notice) -> str:
    import httpx  # deferred: every command loads this module

    if notice.recipient not in settings.WEBHOOKS:
        return "The worker's settings have no such webhook."
    address, secret = settings.WEBHOOKS[notice.recipient]
    url = settings.PUBLIC_URL + notice.page
    facts = {"id": notice.pk, "event": notice.event, "project": notice.project.name, "url": url}
    # Chat services show `text`, and would read <!channel> in a name as an order.
    facts |= {"message": notice.text, "text": escape(f"{notice.text} {url}", quote=False)}
    body, headers = json.dumps(facts).encode(), {"Content-Type": "application/json"}
    if secret:
        headers[SIGNATURE_HEADER] = (
            f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"
        )
    try:
        with httpx.stream(
            "POST", address, content=body, headers=headers, timeout=_SECONDS_FOR_A_CALL
        ) as reply:
            return "" if reply.is_success else f"It answered with status {reply.status_code}."
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return f"It could not be reached ({type(error).__name__})."
