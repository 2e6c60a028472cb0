"""Approving and rejecting. A decision is stored first, and is a fact once confirmed."""

from dataclasses import replace
from typing import NamedTuple

from django.db.models import QuerySet

from accounts.access import audit
from annotation import evidence
from annotation.annotators import platform_ids
from annotation.campaigns.books import Books, check_may_pay, open_books, paying_campaign
from annotation.campaigns.contact import Contact
from annotation.campaigns.restored import ANSWERS_LOST, excuse_lost_answers
from annotation.campaigns.submissions import update
from annotation.channels import marketplace_named
from annotation.channels.marketplace import ChannelError, Marketplace, Refused, Submission
from annotation.exclusions import exclude_by_rule
from annotation.models import Annotator, Assignment, LedgerEntry, Study
from tacomet.errors import InputError, counted

State = Assignment.State
Decision = Assignment.Decision
SHORTEST_MESSAGE, LONGEST_MESSAGE = 100, 1000  # Prolific's floor, and within MTurk's ceiling
_LONGER_TASK_SECONDS = 300
_OUTCOMES = {Decision.APPROVE.value: "approved", Decision.REJECT.value: "rejected"}


def screen(study: Study) -> None:
    """Approve new work that is complete and has no flag. The rest waits for the researcher."""
    fresh = study.assignments.filter(state=State.SUBMITTED, screened=False)
    while ids := set(fresh.values_list("annotator", flat=True)[:200]):
        with open_books(study) as books:
            terms = books.campaign.terms
            annotators = list(study.annotators.filter(pk__in=ids))
            work = evidence.work_of(study, annotators)
            clear = [a for a in annotators if not evidence.conduct(study, work[a.pk])]
            waiting = study.assignments.filter(state=State.SUBMITTED, annotator__in=clear)
            if books.campaign.pays and not terms.manual_approval and books.campaign.left >= 0:
                payable = waiting.filter(complete=True, decision="", problem="")
                payable.update(decision=Decision.APPROVE)
            excuse_lost_answers(study, fresh.filter(annotator__in=ids, problem=""))
            fresh.filter(annotator__in=ids).update(screened=True)
            for annotator in annotators:
                exclude_by_rule(books.tally, annotator, work[annotator.pk])


def approve(study: Study, tasks: QuerySet[Assignment]) -> int:
    """Work that the marketplace has not confirmed needs a place of its own under the cap."""
    check_may_pay(paying_campaign(study))
    with open_books(study) as books:
        chosen = _undecided(tasks)
        for assignment in chosen:
            if assignment.state != State.SUBMITTED:
                posting = books.posting(assignment.posting_id)
                books.promise(LedgerEntry.Kind.PLACES, posting.cost, assignment)
                posting.promised += posting.cost
            _decide(books, assignment, Decision.APPROVE)
        _audit("money.approved", study, chosen)
        return len(chosen)


def reject(study: Study, tasks: QuerySet[Assignment], message: str) -> int:
    check_may_pay(paying_campaign(study))
    message = " ".join(message.split())
    if not SHORTEST_MESSAGE <= len(message) <= LONGEST_MESSAGE or not message.isprintable():
        raise InputError(
            f"message: tell the annotator why, in {SHORTEST_MESSAGE} to {LONGEST_MESSAGE:,} "
            f"characters (this has {len(message):,})"
        )
    with open_books(study) as books:
        chosen = _undecided(tasks)
        for assignment in chosen:
            if assignment.state != State.SUBMITTED:
                raise InputError(f"{assignment} was never submitted, so it cannot be rejected.")
            assignment.ground, assignment.message = _ground(study, assignment), message
            _decide(books, assignment, Decision.REJECT)
        _audit("money.rejected", study, chosen)
        return len(chosen)


def _audit(action: str, study: Study, tasks: list[Assignment]) -> None:
    if names := list(dict.fromkeys(task.annotator.pseudonym for task in tasks)):
        whose = names[0] if len(names) == 1 else counted(len(names), "annotator")
        audit(action, study, f"{counted(len(tasks), 'task')} of {whose}.")


def _undecided(tasks: QuerySet[Assignment]) -> list[Assignment]:
    rows = tasks.filter(decision="").select_related("annotator")
    return list(rows.exclude(state__in=[State.APPROVED, State.REJECTED]))


def _decide(books: Books, assignment: Assignment, decision: Decision) -> None:
    assignment.decision, assignment.problem = decision, ""
    assignment.save()
    text = f"{assignment}: {assignment.message}" if decision == Decision.REJECT else str(assignment)
    books.study.events.create(kind=decision, subject=assignment.annotator.pseudonym, text=text)
    books.wake()


def _ground(study: Study, assignment: Assignment) -> str:
    annotator: Annotator = assignment.annotator
    if evidence.was_offered_nothing(assignment):
        raise InputError(f"There was no work for {annotator}, which is no fault of theirs.")
    if assignment.problem == ANSWERS_LOST:
        raise InputError(f"{annotator} cannot be rejected. {ANSWERS_LOST}")
    rules = marketplace_named(study.channel).rules
    turned_away = study.events.filter(kind=evidence.TURNED_AWAY, subject=assignment.remote_id)
    if not assignment.complete:
        if rules.asks_to_return and (annotator.stage in Annotator.FINISHED or turned_away):
            raise InputError(
                f"{annotator} was screened out or withdrew, which {rules.title} does not allow as "
                "a ground. Approve the task or, on its site, ask them to return it."
            )
        return "incomplete"
    work = evidence.work_of(study, [annotator])[annotator.pk]
    # Gold needs judgement, so it is no ground. Prolific allows one slip in a longer task.
    failures_needed = 2 if assignment.posting.seconds >= _LONGER_TASK_SECONDS else 1
    for flag in evidence.conduct(study, work):
        if flag.name != "checks" or work.inattentive >= failures_needed:
            return flag.name
    raise InputError(
        f"{annotator} finished the task and has no flag for attention checks, speed or one-key "
        "answering. Missing gold or disagreeing with others is no ground for rejection. "
        "You can exclude their answers."
    )


class _Outcome(NamedTuple):
    submission: Submission
    refusal: str = ""


def carry_out(contact: Contact) -> None:
    pending = contact.study.assignments.filter(decision__in=Decision.values)
    pending = pending.select_related("annotator")
    for ids in contact.chunks("Paying", list(pending.values_list("pk", flat=True))):
        assignments = list(pending.filter(pk__in=ids))
        workers = platform_ids(assignment.annotator for assignment in assignments)
        outcomes = contact.each(
            lambda a: _ask(contact.market, a, workers.get(a.annotator.pseudonym, "?")),  # noqa: B023
            assignments,
        )
        with open_books(contact.study) as books:
            current = pending.in_bulk(ids)
            books.postings(assignment.posting_id for assignment in current.values())
            for asked, outcome in outcomes:
                if (assignment := current.get(asked.pk)) and not isinstance(outcome, ChannelError):
                    update(books, assignment, outcome.submission)
                    if outcome.refusal:
                        assignment.decision, assignment.problem = "", outcome.refusal
                        assignment.save(update_fields=["decision", "problem"])


def _ask(market: Marketplace, assignment: Assignment, worker: str) -> _Outcome:
    remote_id, wanted = assignment.remote_id, _OUTCOMES[assignment.decision]
    known = Submission(remote_id, worker, "submitted")
    if assignment.state != State.SUBMITTED:  # its ids came from an address, and nowhere else
        known = market.submission(remote_id)
        if known.worker != worker:
            refusal = f"{market.rules.title} has no submission of theirs under this id."
            return _Outcome(replace(known, worker=""), refusal)
    try:
        if assignment.decision == Decision.APPROVE:
            status = market.approve(remote_id)
        else:
            status = market.reject(remote_id, assignment.ground, assignment.message)
        found, refusal = replace(known, status=status), ""
    except Refused as error:  # perhaps because it is done already
        found, refusal = market.submission(remote_id), str(error)
    if found.status == wanted or (found.status == "submitted" and not refusal):
        return _Outcome(found)
    return _Outcome(found, refusal or f"{market.rules.title} has it as {found.status}.")
