"""The job that keeps a campaign going. A step may be cut short, repeated or run twice at once."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Q

from annotation.campaigns import bonuses, clock, collecting, decisions, publishing, reconciling
from annotation.campaigns.catching_up import catch_up
from annotation.campaigns.contact import Contact
from annotation.campaigns.requests import request_sync
from annotation.locking import locked
from annotation.models import Assignment, Bonus, Campaign, Posting, Study
from tacomet.errors import TacometError
from tacomet.progress import Progress, Unwatched
from worker.models import Job
from worker.running import Publish, Run

_PRACTICE_SECONDS = 2
_MOST_PROBLEMS = 5


def due_syncs() -> Iterator[Job]:
    now = clock.now()
    too_late = now + timedelta(seconds=2 * settings.SYNC_SECONDS)  # the clock has been put back
    is_due = Q(next_sync_at__lte=now) | Q(next_sync_at__gt=too_late)
    campaigns = Campaign.objects.filter(is_due, study__published=True)
    for campaign in campaigns.select_related("study"):
        seconds = settings.SYNC_SECONDS
        if campaign.environment == "practice" and not campaign.problems and _is_busy(campaign):
            seconds = min(seconds, _PRACTICE_SECONDS)
        due = Campaign.objects.filter(pk=campaign.pk, next_sync_at=campaign.next_sync_at)
        if due.update(next_sync_at=now + timedelta(seconds=seconds)):
            yield request_sync(campaign.study, "routine")


def sync_job(run: Run, study_id: int, kind: str) -> Publish:
    study = Study.objects.get(pk=study_id)
    problems = sync(study, run, thorough=kind in ("thorough", "reconcile"))
    page = study.get_absolute_url()
    if kind == "reconcile":
        reconciling.reconcile(study, run)
        page += "money/"
    result: dict[str, Any] = {"id": study.pk, "page": page, "problems": problems}
    return lambda: result


def sync(study: Study, progress: Progress | None = None, *, thorough: bool = False) -> list[str]:
    """Returns what went wrong. Whatever is unfinished is stored, and the next sync goes on."""
    campaign = Campaign.objects.select_related("study").get(study=study)
    collecting.lapse(study)
    problems: dict[str, None] = {}
    try:
        contact = Contact(campaign, progress or Unwatched())
        problems = contact.problems
        _exchange(contact, thorough)
        Campaign.objects.filter(pk=campaign.pk).update(shortfall=contact.shortfall)
        if not problems:
            _rest_if_finished(contact)
    except TacometError as error:
        problems[str(error)] = None
    listed = list(problems)[:_MOST_PROBLEMS]
    Campaign.objects.filter(pk=campaign.pk).update(synced_at=clock.now(), problems=listed)
    return listed


def _exchange(contact: Contact, thorough: bool) -> None:
    stopping = Posting.State.PAUSED, Posting.State.ENDED
    publishing.change_postings(contact, *stopping)  # first, since it is what stops the spending
    if not catch_up(contact):
        return
    collecting.collect(contact, thorough=thorough)
    decisions.screen(contact.study)
    decisions.carry_out(contact)
    if not contact.campaign.restored_at:
        bonuses.pay(contact)
    publishing.prepare(contact)
    everyone_is_barred = publishing.bar_people(contact)
    publishing.plan_places(contact)
    if everyone_is_barred:
        publishing.create_postings(contact)
    publishing.change_postings(contact, Posting.State.OPEN, *stopping)


def _is_busy(campaign: Campaign) -> bool:
    return (
        campaign.postings.filter(settled=False).exists()
        or campaign.study.assignments.filter(decision__in=Assignment.Decision.values).exists()
        or campaign.bonuses.filter(state__in=Bonus.PENDING).exists()
    )


def _rest_if_finished(contact: Contact) -> None:
    campaign = contact.campaign
    if contact.study.state != Study.State.CLOSED or campaign.restored_at or _is_busy(campaign):
        return
    contact.market.finish()
    with locked(contact.study):
        if not _is_busy(campaign):
            Campaign.objects.filter(pk=campaign.pk).update(next_sync_at=None)
