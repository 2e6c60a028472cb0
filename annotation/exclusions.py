"""Leaving answers or items out of the analysis. None of it changes what anyone is paid."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Case, QuerySet, Value, When

from accounts.access import audit, require
from accounts.models import Role
from annotation import checks
from annotation.annotators import find_annotator
from annotation.campaigns.books import campaign_of, wake
from annotation.counting import Tally
from annotation.departures import BY_THE_RULE
from annotation.locking import locked
from annotation.models import Annotator, Item, Posting, Study
from annotation.questions import task_of
from tacomet.errors import InputError, quoted
from tacomet.stats.flags import Work, grounds_to_exclude


@contextmanager
def _recounting(study: Study) -> Iterator[Tally]:
    with locked(study):
        tally = Tally(study, campaign := campaign_of(study))
        yield tally
        tally.flush()
        if campaign:
            wake(campaign)  # to replace what no longer counts


def annotator_named(study: Study, pseudonym: str) -> Annotator:
    if found := find_annotator(study, pseudonym):
        return found
    raise InputError(f"{study.name} has no annotator {quoted(pseudonym)}.")


def exclude(study: Study, annotator: Annotator, reason: str) -> None:
    """Their items reopen, and they get no more."""
    if not reason.strip() or not reason.isprintable():
        raise InputError("reason: say why, on one line, for the study's log")
    with _recounting(study) as tally:
        annotator.reviewed = True
        _set_excluded(tally, annotator, True, reason.strip())
        audit("annotator.excluded", study, f"{annotator}: {reason.strip()}")


def include(study: Study, annotator: Annotator) -> None:
    """Their answers count again, on each item that has not been filled meanwhile."""
    with _recounting(study) as tally:
        annotator.reviewed = True
        _set_excluded(tally, annotator, False, "by the researcher")
        audit("annotator.included", study, annotator.pseudonym)


def exclude_by_rule(tally: Tally, annotator: Annotator, work: Work) -> None:
    applies = checks.planned(annotator.study)["exclude"] and not annotator.reviewed
    flags = grounds_to_exclude(task_of(annotator.study).questions, work)
    if applies and flags and not annotator.excluded:
        reason = f"{BY_THE_RULE}: {'; '.join(flag.evidence for flag in flags)}"
        _set_excluded(tally, annotator, True, reason)


def _set_excluded(tally: Tally, annotator: Annotator, excluded: bool, reason: str) -> None:
    annotator.excluded = excluded
    annotator.save(update_fields=["excluded", "reviewed"])
    kind = "excluded" if excluded else "included"
    annotator.study.events.create(kind=kind, subject=annotator.pseudonym, text=reason)
    tally.recount(annotator)


def withdraw_annotator(study: Study, annotator: Annotator) -> None:
    """For someone who asks the researcher, having no page of ours to do it on."""
    if not study.simulated:
        require(Role.OWNER, study.project, "withdraw someone's answers for good")
    with _recounting(study) as tally:
        tally.withdraw(annotator, "through the researcher")
        audit("annotator.withdrawn", study, annotator.pseudonym)


def withdraw_item(study: Study, number: int) -> None:
    """It is shown to nobody else, and its rows count as not valid. So too where it is reused."""
    with _recounting(study):
        if not study.items.filter(number=number, quota__gt=0).update(role=Item.Role.WITHDRAWN):
            raise InputError(f"{study.name} has no item {number}.")
        study.events.create(kind="item withdrawn", text=f"item {number}")
        audit("item.withdrawn", study, f"Item {number}.")
        # A fixed task cannot be changed, so it ends and its other items go into new ones.
        fixed = Posting.objects.filter(campaign__study=study, held__gt=0)
        showing = [pk for pk, items in fixed.values_list("pk", "items") if number in items]
        if study.on_marketplace:
            fixed.filter(pk__in=showing).update(state=Posting.State.ENDED)
    for later in _where_reused(study, number).exclude(role=Item.Role.WITHDRAWN):
        withdraw_item(later.study, later.number)


def _where_reused(study: Study, number: int) -> QuerySet[Item]:
    same = study.items.filter(number=number).values("content_hash")
    return Item.objects.filter(study__reuses=study, content_hash__in=same, quota__gt=0)


def keep_item(study: Study, number: int) -> None:
    """Ask about a held or withdrawn item again, whatever is reported of it."""
    with _recounting(study):
        put_aside = study.items.filter(role__in=[Item.Role.HELD, Item.Role.WITHDRAWN])
        # Only the random sample of carried items may be asked again, or it would not be random.
        carried = When(carried_from__isnull=False, in_overlap=False, then=Value(Item.Role.CARRIED))
        role = Case(carried, default=Value(Item.Role.ASKED))
        if not put_aside.filter(number=number).update(role=role, cleared=True):
            raise InputError(f"{study.name} has no held or withdrawn item {number}.")
        study.events.create(kind="item kept", text=f"item {number}")
        audit("item.kept", study, f"Item {number}.")
    for later in _where_reused(study, number).filter(role=Item.Role.WITHDRAWN):
        keep_item(later.study, later.number)
