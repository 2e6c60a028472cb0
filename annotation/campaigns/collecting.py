"""Learning from the marketplace what has become of each task."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Count, Q

from annotation.campaigns import clock, places
from annotation.campaigns.books import UNSETTLED, Books, open_books
from annotation.campaigns.contact import REQUEST_LIFE, Contact
from annotation.campaigns.submissions import take
from annotation.channels.marketplace import ChannelError, Gone, Standing, Watched
from annotation.models import Assignment, Posting, Study

State = Assignment.State
SAVED_WORK_WAITS = timedelta(days=1)  # for a marketplace that cannot be reached
_QUIET_POSTINGS = 16
_DOUBTFUL_EVERY = timedelta(hours=1)


def lapse(study: Study) -> None:
    """Free the items of abandoned tasks. This needs no marketplace."""
    now = clock.now()
    overdue = study.assignments.filter(
        Q(state=State.WORKING, expires_at__lt=now)
        | Q(state=State.SAVED, expires_at__lt=now - SAVED_WORK_WAITS)
    )
    if overdue.exists():
        with open_books(study) as books:
            for assignment in overdue.select_related("annotator"):
                books.move(assignment, State.LAPSED)


def collect(contact: Contact, *, thorough: bool = False) -> None:
    """Look where something is known to have happened, then on through the rest until it is quiet.

    So a routine sync costs a few calls more than what has changed, however large the study. Each
    begins with the postings that have gone unseen the longest.
    """
    published = contact.campaign.postings.exclude(remote_id="")
    if thorough:
        _look(contact, list(published.values_list("pk", flat=True)), thorough=True)
        return
    began, watched = clock.now(), published.filter(settled=False)
    # The clock has been put back, and these would go unseen until it had caught up.
    watched.filter(looked_at__gt=began + REQUEST_LIFE).update(looked_at=began - REQUEST_LIFE)
    active = contact.study.assignments.filter(state__in=[State.SAVED, State.LAPSED])
    urgent = watched.filter(Q(pk__in=active.values("posting")) | Q(state=Posting.State.ENDED))
    _look(contact, list(urgent.values_list("pk", flat=True)))
    unseen = watched.filter(looked_at__lt=began).order_by("looked_at", "id")
    at_once = _QUIET_POSTINGS
    while _look(contact, list(unseen.values_list("pk", flat=True)[:at_once])):
        at_once = min(2 * at_once, 4 * _QUIET_POSTINGS)
    # On the marketplace's site a rejection can be overturned, and timed-out work approved.
    doubtful = contact.study.assignments.filter(
        Q(state=State.REJECTED) | Q(state=State.RETURNED, complete=True)
    )
    stale = published.filter(
        pk__in=doubtful.values("posting"), looked_at__lt=began - _DOUBTFUL_EVERY
    )
    _look(contact, list(stale.values_list("pk", flat=True)[:_QUIET_POSTINGS]), thorough=True)


def _look(contact: Contact, ids: list[int], *, thorough: bool = False) -> int:
    """Returns how many tasks have changed."""
    changed = 0
    for some in contact.chunks("Collecting", ids):
        postings = list(Posting.objects.filter(pk__in=some))
        outcomes = contact.each(contact.market.look, _as_watched(postings, thorough))
        with open_books(contact.study) as books:
            current = books.postings(posting.pk for posting in postings)
            seen = [
                (before, posting, outcome)
                for before, posting, (_, outcome) in zip(postings, current, outcomes, strict=True)
                if not isinstance(outcome, ChannelError)
            ]
            now = clock.now()
            for posting, (_, outcome) in zip(current, outcomes, strict=True):
                posting.looked_at = now  # even if it failed, or it would hide the rest
                if isinstance(outcome, Gone):
                    if posting.waiting and posting.state != Posting.State.ENDED:
                        _halt(contact, books, posting, "has been deleted")
                    places.give_up(books, posting)
            changed += take(books, [(posting, outcome.submissions) for _, posting, outcome in seen])
            _give_up_overdue(books, [(posting, outcome) for _, posting, outcome in seen])
            for before, posting, outcome in seen:
                _note_standing(contact, books, before, posting, outcome)
    return changed


def _as_watched(postings: Sequence[Posting], thorough: bool) -> list[Watched]:
    rows = Assignment.objects.filter(posting__in=postings).order_by()
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for pk, state, number in rows.values_list("posting", "state").annotate(Count("id")):
        counts[pk][state] = number
    unsettled = defaultdict(set)
    for pk, remote_id in rows.filter(state__in=UNSETTLED).values_list("posting", "remote_id"):
        unsettled[pk].add(remote_id)
    return [
        Watched(
            *(posting.remote_id, posting.remote_state, unsettled[posting.pk]),
            undecided=counts[posting.pk][State.SUBMITTED],
            decided=counts[posting.pk][State.APPROVED] + counts[posting.pk][State.REJECTED],
            thorough=thorough,
        )
        for posting in postings
    ]


def _give_up_overdue(books: Books, seen: Sequence[tuple[Posting, Standing]]) -> None:
    """MTurk never says that a task was abandoned, only that it was not submitted."""
    overdue = books.study.assignments.filter(
        Q(state=State.LAPSED) | Q(state=State.SAVED),
        expires_at__lt=clock.now(),
        posting__in=[posting for posting, _ in seen],
    )
    working = {s.id for _, standing in seen for s in standing.submissions if s.status == "working"}
    for assignment in overdue.select_related("annotator"):
        if assignment.remote_id not in working:
            books.move(assignment, State.RETURNED)


def _note_standing(
    contact: Contact, books: Books, before: Posting, posting: Posting, standing: Standing
) -> None:
    if standing.recruiting and posting.state != Posting.State.OPEN:
        posting.remote_state = Posting.State.OPEN  # so it is told again
        posting.over, posting.waiting = False, max(standing.waiting, 1)
        return
    unchanged = (before.remote_places, before.remote_state) == (
        posting.remote_places,
        posting.remote_state,
    )
    is_growing = posting.places != posting.remote_places and posting.state != Posting.State.ENDED
    if not unchanged or is_growing or not posting.remote_state:
        return  # the look may be from before a change of ours
    may_open = posting.opening_since and posting.opening_since > clock.now() - REQUEST_LIFE
    if may_open and standing.over:
        return
    if standing.places > posting.places:  # they were added on the marketplace's site
        posting.places = posting.remote_places = standing.places
    posting.waiting, posting.over = standing.waiting, standing.over
    books.hold_at_most(posting, standing.waiting)
    if standing.paused and posting.remote_state != Posting.State.PAUSED:
        posting.remote_state = Posting.State.PAUSED
        # Prolific itself pauses a full study when a place comes free. That one we start again.
        if posting.state == Posting.State.OPEN and not posting.was_full:
            posting.state = Posting.State.PAUSED
            _halt(contact, books, posting, "was paused")
    elif standing.over and posting.state != Posting.State.ENDED:
        posting.state = Posting.State.ENDED
        _halt(contact, books, posting, "has expired or been stopped")
    if not standing.paused:
        posting.was_full = not standing.waiting


def _halt(contact: Contact, books: Books, posting: Posting, what: str) -> None:
    """Offering its places again might undo what the researcher has just done there."""
    where = contact.market.rules.title
    books.pause(f"{posting} {what} on {where}. Resume the study here to offer the rest again.")
