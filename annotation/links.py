"""How long a study's links work, and ending them sooner.

The invite link only lets newcomers in, so its end turns nobody out. An annotator's own address
works until long after the study closes, so no answer or pay is lost to an expiry.
"""

import secrets
from datetime import datetime, timedelta

from django.utils import timezone
from django.utils.crypto import constant_time_compare

from accounts.access import audit, require
from accounts.models import Role
from annotation.campaigns.books import campaign_of, wake
from annotation.locking import locked
from annotation.models import Annotator, Assignment, Study
from tacomet.errors import InputError

USUAL_DAYS, LONGEST_DAYS = 90, 365
KEPT_AFTER_CLOSING = timedelta(days=90)


def days_from_now(days: int = USUAL_DAYS) -> datetime:
    if not 1 <= days <= LONGEST_DAYS:
        raise InputError(f"days: a link lasts from 1 to {LONGEST_DAYS} days")
    return timezone.now() + timedelta(days=days)


def admits(study: Study, key: str) -> bool:
    """Whether a newcomer may join with that key. The study must be freshly read."""
    return constant_time_compare(key, study.invite_key) and not study.invite_has_expired


def addresses_have_expired(study: Study) -> bool:
    """Only ever true of a closed study, so the answers of an open one need not ask."""
    return Study.objects.filter(pk=study.pk, addresses_expire_at__lte=timezone.now()).exists()


def renew_invite(study: Study, days: int = USUAL_DAYS, *, replace: bool = False) -> None:
    """`replace` ends the link that is out, and makes another."""
    with locked(study) as state:
        study.refresh_from_db()
        if study.channel != "link" or state == Study.State.CLOSED:
            raise InputError(f"{study.name} has no invite link.")
        study.invite_expires_at = days_from_now(days)
        if replace:
            study.invite_key = secrets.token_hex(12)
        study.save(update_fields=["invite_expires_at", "invite_key"])
        done = "replaced" if replace else "renewed"
        audit(f"study.link_{done}", study, f"Until {study.invite_expires_at:%Y-%m-%d}.")


def revoke_address(study: Study, annotator: Annotator) -> None:
    """For good. Their answers count as before, and their pay is unchanged."""
    if not study.simulated:
        require(Role.OWNER, study.project, "revoke an annotator's address")
    with locked(study):
        if annotator.assignments.filter(state__in=Assignment.LIVE).exists():
            raise InputError(
                f"{annotator} has a task under way, and needs the address to be paid for it. "
                "Wait until it is handed in or its time runs out."
            )
        end_address(annotator)
        study.events.create(kind="revoked", subject=annotator.pseudonym, text="their address")
        audit("annotator.address_revoked", study, annotator.pseudonym)


def end_address(annotator: Annotator) -> None:
    """Under the study's lock. Whoever has withdrawn or failed to qualify stays known as such."""
    rows = Annotator.objects.filter(pk=annotator.pk).exclude(stage__in=Annotator.FINISHED)
    rows.update(stage=Annotator.Stage.REVOKED)
    if campaign := campaign_of(annotator.study):
        wake(campaign)  # to tell the marketplace
