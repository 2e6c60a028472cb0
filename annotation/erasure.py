"""Erasing who an annotator is, from every study of a project.

Their answers, tasks and payments stay under the pseudonym, so the figures and the ledger stand.
"""

from contextlib import ExitStack

from django.db.models import Q, QuerySet

from accounts.access import audit, require
from accounts.models import AuditEntry, Project, Role
from annotation import links, review
from annotation.annotators import find_annotator, fingerprint, pseudonyms_named
from annotation.departures import BY_THE_RULE
from annotation.locking import locked
from annotation.mentions import ERASED, Mentions
from annotation.models import (
    Annotator,
    Answer,
    Assignment,
    Bonus,
    Campaign,
    Erased,
    Event,
    Note,
    Person,
    Study,
)
from tacomet.errors import InputError
from worker import uploads
from worker.models import Snapshot


def erase(study: Study, name: str) -> str:
    """By pseudonym or platform id. Returns the pseudonym. Doing it again does no harm."""
    project = study.project
    require(Role.OWNER, project, "erase who someone is")
    pseudonym = _pseudonym_of(study, name)
    person = Person.objects.filter(pseudonym=pseudonym).first()
    mentions = person and Mentions(project, person.platform_id)
    theirs = Annotator.objects.filter(study__project=project, pseudonym=pseudonym)
    # Files first: once the id is gone, a second try could not look for it.
    _check_settled(pseudonym, theirs)
    if mentions:
        _forget_files(mentions)
    with ExitStack() as locks:
        for each in Study.objects.filter(Q(pk__in=theirs.values("study")) | Q(pk=study.pk)):
            locks.enter_context(locked(each))
        _check_settled(pseudonym, theirs)
        _drop_words(project, pseudonym, theirs)
        if person and mentions:
            mentions.take_from_rows()
            facts = {"project": project, "site": person.site}
            facts["fingerprint"] = fingerprint(person.platform_id)
            Erased.objects.get_or_create(pseudonym=pseudonym, defaults=facts)
            person.delete()
        Snapshot.objects.filter(project=project).delete()
        for annotator in theirs.select_related("study"):
            links.end_address(annotator)
            annotator.study.events.create(kind="erased", subject=pseudonym, text="who they are")
        audit("annotator.erased", study, pseudonym)
    return pseudonym


def _pseudonym_of(study: Study, name: str) -> str:
    """The study only settles a tie, since theirs may have been deleted."""
    if found := find_annotator(study, name):
        return found.pseudonym
    if len(named := pseudonyms_named(study.project_id, name)) != 1:
        raise InputError(f"{study.name} has no annotator of that pseudonym or platform id.")
    return named[0]


def _check_settled(pseudonym: str, theirs: QuerySet[Annotator]) -> None:
    for campaign in Campaign.objects.filter(study__annotators__in=theirs).exclude(channel="file"):
        study = campaign.study
        waiting = Q(state__in=[*Assignment.LIVE, Assignment.State.SUBMITTED]) | ~Q(decision="")
        # Finished work that was never handed in can be approved only while we know whose it is.
        waiting |= Q(pk__in=review.undecided(study).filter(problem=""))
        tasks = study.assignments.filter(annotator__in=theirs)
        if tasks.filter(waiting | Q(bonuses__state__in=Bonus.PENDING)).exists():
            raise InputError(f"{pseudonym} may still be owed money in {study}. Settle that first.")
        is_selling = campaign.batched and study.state != Study.State.CLOSED
        if is_selling and pseudonym not in campaign.barred:
            raise InputError(
                f"Unknown to us, {pseudonym} could answer the same items of {study} "
                "again. Close that study first, or withdraw or exclude them from it."
            )


def _forget_files(mentions: Mentions) -> None:
    for upload in list(mentions.uploads()):
        uploads.forget(upload)
        if upload.pk is not None and mentions.is_unmistakable:
            raise InputError(
                f"Their id is in {upload}, which an experiment holds. Delete that experiment first."
            )


def _drop_words(project: Project, pseudonym: str, theirs: QuerySet[Annotator]) -> None:
    """What they wrote to us and what we wrote of them, in which anything could name them."""
    Note.objects.filter(annotator__in=theirs, kind=Note.Kind.COMMENT).delete()
    Note.objects.filter(annotator__in=theirs).update(text="")
    withdrawn = Answer.objects.filter(annotator__in=theirs, state=Answer.State.WITHDRAWN)
    withdrawn.update(value="", entered="")
    Assignment.objects.filter(annotator__in=theirs).update(message="")
    events = Event.objects.filter(study__in=theirs.values("study"), subject=pseudonym)
    events.filter(kind="excluded").exclude(text__startswith=BY_THE_RULE).update(text=ERASED)
    for rejection in events.filter(kind=Assignment.Decision.REJECT):
        rejection.text = f"{rejection.text.partition(':')[0]}: {ERASED}"
        rejection.save(update_fields=["text"])
    exclusions = AuditEntry.objects.filter(project=project, action="annotator.excluded")
    exclusions.filter(details__startswith=f"{pseudonym}:").update(details=f"{pseudonym}: {ERASED}")
