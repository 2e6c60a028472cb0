"""Letting someone in from a marketplace, and dealing them a task's items."""

import random
from collections import Counter
from datetime import datetime, timedelta
from typing import Literal

from django.db.models import F, Sum
from django.utils import timezone

from annotation import checks
from annotation.annotators import annotators_for, known_pseudonyms
from annotation.campaigns import clock
from annotation.campaigns.books import Books
from annotation.campaigns.offers import allowed_seconds
from annotation.channels.marketplace import Arrival
from annotation.evidence import TURNED_AWAY
from annotation.models import Annotator, Assignment, Campaign, Posting, Study

State = Assignment.State
Refusal = Literal["closed", "paused", "ineligible", "limit", "waiting", "full"]

_GRACE = timedelta(minutes=2)
_CANDIDATES_FOR_AN_ITEM = 8


def assignment_of(campaign: Campaign, arrival: Arrival) -> Assignment | None:
    pseudonym = known_pseudonyms(campaign, [arrival.worker]).get(arrival.worker, "")
    rows = campaign.study.assignments.select_related("annotator")
    return rows.filter(remote_id=arrival.submission, annotator__pseudonym=pseudonym).first()


def take_over(books: Books, arrival: Arrival, own: Assignment | None) -> None:
    """MTurk gives an abandoned task's id to whoever accepts it next, and does not tell us."""
    same_id = books.study.assignments.filter(remote_id=arrival.submission)
    for earlier in same_id.filter(state__in=Assignment.LIVE).select_related("annotator"):
        if earlier != own:
            books.move(earlier, State.LAPSED)
    books.tally.flush()
    if own is None or own.state not in (State.LAPSED, State.RETURNED) or not own.items:
        return
    is_welcome = books.state == Study.State.OPEN and own.annotator.stage not in Annotator.FINISHED
    has_room = all(slot.taken < slot.quota for slot in books.tally.slots(own.items) if slot.quota)
    if is_welcome and has_room and not same_id.filter(state__in=Assignment.CONFIRMED).exists():
        books.tally.hold(own.items, 1)
        own.expires_at = _deadline(own.posting)
        own.save(update_fields=["expires_at"])
        books.move(own, State.SAVED if own.complete else State.WORKING)


def _deadline(posting: Posting) -> datetime:
    return clock.now() + timedelta(seconds=allowed_seconds(posting.seconds)) + _GRACE


def admit(books: Books, arrival: Arrival, *, consents: bool) -> Assignment | Refusal | None:
    """None if there is work, and they have yet to consent. A refusal is logged."""
    study = books.study
    outcome = _work_for(books, arrival)
    if isinstance(outcome, str):
        study.events.get_or_create(kind=TURNED_AWAY, subject=arrival.submission, text=outcome)
        return outcome
    if not consents:
        return None
    posting, numbers, met = outcome
    [annotator] = annotators_for(books.campaign, [arrival.worker]).values()
    books.tally.hold(numbers, 1)
    books.posting(posting.pk)  # it has something to settle again
    return Assignment.objects.create(
        study=study,
        posting=posting,
        annotator=annotator,
        remote_id=arrival.submission,
        items=checks.mixed_in(study, numbers, met),
        size=len(numbers),
        state=State.WORKING,
        shown_at=timezone.now(),
        expires_at=_deadline(posting),
    )


def _work_for(books: Books, arrival: Arrival) -> tuple[Posting, list[int], set[int]] | Refusal:
    study, campaign = books.study, books.campaign
    if books.state != Study.State.OPEN:
        return "closed" if books.state == Study.State.CLOSED else "paused"
    if (posting := campaign.postings.filter(remote_id=arrival.posting).first()) is None:
        return "waiting"  # it may be open there a moment before its id is stored here
    same_id = study.assignments.filter(remote_id=arrival.submission)
    if same_id.filter(state__in=Assignment.CONFIRMED).exists():
        return "ineligible"
    met: set[int] = set()
    if pseudonym := known_pseudonyms(campaign, [arrival.worker]).get(arrival.worker):
        theirs = Annotator.objects.filter(pseudonym=pseudonym)
        annotator = theirs.filter(study=study).first()
        is_barred = annotator and (annotator.excluded or annotator.stage in Annotator.FINISHED)
        if is_barred or theirs.filter(study__in=campaign.apart_from.values("pk")).exists():
            return "ineligible"
        if annotator:
            tasks = annotator.assignments.filter(state__in=Assignment.LIVE + Assignment.CONFIRMED)
            if (
                tasks.aggregate(n=Sum("size", default=0))["n"] + posting.size
                > campaign.per_annotator
            ):
                return "limit"
            met.update(annotator.answers.values_list("item__number", flat=True))
            met.update(*tasks.filter(state__in=Assignment.LIVE).values_list("items", flat=True))
    if numbers := _deal(study, posting.size, met):
        return posting, numbers, met
    return "waiting" if study.assignments.filter(state__in=Assignment.LIVE).exists() else "full"


def _deal(study: Study, size: int, met: set[int]) -> list[int]:
    """The items that lack the most, among some from a random place on. Heads are kept apart."""
    start, most = random.randint(1, study.item_count), size * _CANDIDATES_FOR_AN_ITEM + len(met)
    open_items = study.items.with_room().values_list("number", "group", F("quota") - F("taken"))
    rows = list(open_items.filter(number__gte=start)[:most])
    rows += open_items.filter(number__lt=start)[: most - len(rows)]
    candidates = [row for row in rows if row[0] not in met]
    random.shuffle(candidates)
    chosen = sorted(candidates, key=lambda row: -row[2])[:size]
    random.shuffle(chosen)
    times_shown: Counter[int] = Counter()
    rounds = {}
    for number, group, _ in chosen:
        rounds[number] = times_shown[group]
        times_shown[group] += 1
    return sorted(rounds, key=rounds.__getitem__)
