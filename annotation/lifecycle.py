"""Opening, pausing, resuming and closing a study. Asking twice is harmless."""

from collections.abc import Sequence

from django.utils import timezone

from accounts.access import audit
from annotation import carrying, checks, links
from annotation.building import new_invite_token
from annotation.campaigns import places
from annotation.campaigns.books import campaign_of, check_may_pay, open_books
from annotation.locking import locked
from annotation.models import Study
from tacomet.errors import InputError
from tacomet.gold import Check
from tacomet.tables import TableFile
from tacomet.terms import Terms

State = Study.State
_LINK_TERMS = {"check_every", "keep_careless"}


def launch(study: Study, terms: Terms | None = None, gold: TableFile | None = None) -> None:
    """On an invite link."""
    terms = terms or Terms()
    if unused := sorted(set(terms.changed()) - _LINK_TERMS):
        raise InputError(f"{unused[0]}: this is for a marketplace or files, not for a link")
    with locked(study):
        study.refresh_from_db()
        if (study.channel, study.state) != ("link", State.OPEN) or gold or terms.changed():
            open_on(study, "link", checks.checks_for(study, terms, gold, paid=False), terms)


def is_unused_link(study: Study) -> bool:
    return study.channel == "link" and not study.annotators.exists()


def check_launchable(study: Study, channel: str) -> None:
    """A link that nobody has used can still give way to another channel."""
    if study.state == State.CLOSED:
        raise InputError(f"{study.name} is {_found(study, study.state)}, so it cannot be launched.")
    if study.state != State.DRAFT and not is_unused_link(study):
        raise InputError(
            f"{study.name} is already launched, on {study.channel}, and its plan is frozen. "
            f"Make another study for {channel}."
        )


def open_on(study: Study, channel: str, chosen: Sequence[Check], terms: Terms) -> None:
    with locked(study):
        study.refresh_from_db()
        check_launchable(study, channel)
        if not study.simulated:
            carrying.check_channel(study, channel, terms)
            carrying.drop_what_is_lost(study)
        if study.channel:
            study.invite_token = new_invite_token()  # servers remember a token's plan
        study.state, study.channel, study.launched_at = State.OPEN, channel, timezone.now()
        study.archived, study.invite_key = False, ""
        study.invite_expires_at = links.days_from_now() if channel == "link" else None
        checks.install(study, chosen, terms)
        study.save()
        audit("study.launched", study, f"On {channel}.")


def pause(study: Study) -> None:
    """Nobody gets new work. What is on screen, or in a paid task, still counts."""
    _move(study, State.PAUSED, "paused", State.OPEN)


def resume(study: Study) -> None:
    if campaign := campaign_of(study):
        check_may_pay(campaign)
    _move(study, State.OPEN, "resumed", State.PAUSED)


def close(study: Study) -> None:
    """For good. Paid tasks that are under way are still collected and paid."""
    _move(study, State.CLOSED, "closed", State.DRAFT, State.OPEN, State.PAUSED)


ACTIONS = {"pause": pause, "resume": resume, "close": close}


def _move(study: Study, target: State, done: str, *allowed: State) -> None:
    with locked(study) as state:
        if state in allowed:
            until = timezone.now() + links.KEPT_AFTER_CLOSING if target == State.CLOSED else None
            Study.objects.filter(pk=study.pk).update(state=target, addresses_expire_at=until)
            study.events.create(kind=done, text="by the researcher")
            audit(f"study.{done}", study)
        elif state != target:
            raise InputError(f"{study.name} is {_found(study, state)}, so it cannot be {done}.")
        study.refresh_from_db()
        if study.channel not in ("", "link"):
            with open_books(study) as books:
                places.follow_study(books)
                books.wake()


def _found(study: Study, state: str) -> str:
    if study.simulated and not study.channel:
        return "a rehearsal"
    return "a draft" if state == State.DRAFT else state
