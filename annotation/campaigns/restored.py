"""A restored campaign knows less than its marketplace, and spends nothing until it catches up."""

from datetime import datetime, timedelta

from django.db.models import QuerySet

from accounts.models import AuditEntry
from annotation.campaigns import clock, places
from annotation.campaigns.books import open_books, wake
from annotation.models import Assignment, Campaign, Study
from tacomet.errors import InputError

RESTORED = "backup.restored"  # in the audit log
ANSWERS_LOST = (
    "Their answers may have been lost when a backup was restored, which is no fault of theirs."
)
_CLOCKS_DIFFER = timedelta(minutes=10)  # ours and the marketplace's


def doubt_campaigns(source: str) -> list[str]:
    """Returns the studies that it pauses: they may have been closed since, or their cap lowered."""
    paused = []
    campaigns = Campaign.objects.filter(study__published=True).select_related("study")
    for campaign in (each for each in campaigns.order_by("pk") if each.pays):
        Campaign.objects.filter(pk=campaign.pk).update(restored_at=clock.now(), caught_up=False)
        if campaign.next_sync_at is None:
            continue  # it had finished, and catches up if it is ever asked to pay again
        with open_books(campaign.study) as books:
            paused += [books.study.name] * (books.state == Study.State.OPEN)
            books.pause(f"It was restored from {source}. Look at its money, and then resume it.")
            places.follow_study(books)
            books.wake()
    return paused


def last_restore(study: Study) -> datetime | None:
    """Of a backup that held this study."""
    entries = AuditEntry.objects.filter(project=study.project_id, action=RESTORED)
    return entries.filter(at__gt=study.created_at).values_list("at", flat=True).first()


def check_caught_up(campaign: Campaign) -> None:
    """Before a bonus is owed, since it may have been paid after the backup."""
    if campaign.restored_at:
        wake(campaign)
        raise InputError(
            f"{campaign.study.name} was restored from a backup, and the marketplace has yet to "
            "show which bonuses were paid since. That takes one sync or, on Prolific, 30 minutes."
        )


def excuse_lost_answers(study: Study, tasks: QuerySet[Assignment]) -> None:
    """What was answered on our pages after a backup is gone, and the marketplace still lists it."""
    short = tasks.filter(complete=False, posting__items=[])
    if short.exists() and (restored_at := last_restore(study)):
        short.filter(shown_at__lt=restored_at + _CLOCKS_DIFFER).update(problem=ANSWERS_LOST)
