"""A campaign's money and places, changed together in one transaction.

What is promised plus what is paid never passes the cap by any act of ours: every promise is
checked here, under the study's lock, and stored before the marketplace hears of it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db.models import Count

from accounts.access import require
from accounts.models import Role
from annotation.campaigns import clock
from annotation.channels import marketplace_named
from annotation.counting import Tally
from annotation.locking import locked
from annotation.models import Assignment, Campaign, LedgerEntry, Posting, Study
from tacomet.errors import InputError
from tacomet.hashing import hash_value
from tacomet.money import money

State = Assignment.State
UNSETTLED = (*Assignment.LIVE, State.LAPSED, State.SUBMITTED)
_KEPT = (
    *("places", "state", "cost", "held", "promised", "waiting", "over", "settled", "was_full"),
    *("looked_at", "tried_at", "opening_since", "remote_id", "remote_places", "remote_state"),
)


class OverCap(InputError):
    pass


class Books:
    def __init__(self, study: Study, state: str) -> None:
        self.study, self.state = study, state
        self.campaign = Campaign.objects.defer("barred", "reconciliation").get(study=study)
        self.campaign.study = study
        self.tally = Tally(study, self.campaign)
        self._postings: dict[int, Posting] = {}
        self._as_read: dict[int, dict[str, object]] = {}
        self._entries: list[LedgerEntry] = []

    @property
    def reopens_rejected(self) -> bool:
        campaign = self.campaign
        return campaign.pays and marketplace_named(campaign.channel).rules.reopens_rejected

    def postings(self, ids: Iterable[int]) -> list[Posting]:
        """To change. Each is saved, and its promise brought up to date, when the books close."""
        ids = list(ids)
        unread = [pk for pk in ids if pk not in self._postings]
        for pk, posting in Posting.objects.in_bulk(unread).items():
            self._postings[pk], self._as_read[pk] = posting, _columns(posting)
        return [self._postings[pk] for pk in ids]

    def posting(self, pk: int) -> Posting:
        return self.postings([pk])[0]

    def check_left(self, cost: int) -> None:
        campaign = self.campaign
        if cost > max(campaign.left, 0):
            needed, left, cap = (
                money(n, campaign.currency) for n in (cost, max(campaign.left, 0), campaign.cap)
            )
            raise OverCap(f"That needs {needed}, and {left} is left under the cap of {cap}.")

    def promise(self, kind: str, cost: int, assignment: Assignment | None = None) -> None:
        """Set money aside or, if negative, free it."""
        self.check_left(cost)
        self.enter(kind=kind, promised=cost, assignment=assignment)

    def enter(self, **fields: object) -> None:
        """Record what has happened, whatever the cap."""
        entry = LedgerEntry(campaign=self.campaign, **fields)
        if entry.promised or entry.amount:
            self.campaign.promised += entry.promised
            self.campaign.paid += entry.amount + entry.fee
            self._entries.append(entry)

    def move(self, assignment: Assignment, state: State) -> None:
        """Change a stored assignment's state, with all that follows for its answers and money."""
        before, assignment.state = assignment.state, state
        if before in Assignment.LIVE and state not in Assignment.LIVE:
            self.tally.hold(assignment.items, -1)
        if before == State.RETURNED and state == State.APPROVED:
            assignment.extra = self.reopens_rejected
        self.account_for(assignment, before)
        assignment.save(
            update_fields=["state", "posting", "seconds", "decision", "problem", "extra"]
        )
        if (before, state) != (State.SUBMITTED, State.APPROVED):
            self.tally.recount(assignment.annotator, assignment)

    def account_for(self, assignment: Assignment, before: str | None) -> None:
        posting, state = self.posting(assignment.posting_id), assignment.state
        if before not in Assignment.CONFIRMED and state in Assignment.CONFIRMED:
            posting.waiting = max(posting.waiting - 1, 0)
            self.hold_at_most(posting, posting.held - 1)
        if state == State.REJECTED and self.reopens_rejected:
            posting.waiting += 1  # until a look says otherwise
        if state in (State.APPROVED, State.REJECTED):
            assignment.decision = ""
        if state == State.APPROVED:
            assignment.problem = ""
            freed = min(posting.cost, posting.promised)
            posting.promised -= freed
            self.enter(
                kind=LedgerEntry.Kind.REWARD,
                assignment=assignment,
                promised=-freed,
                amount=posting.reward,
                fee=posting.cost - posting.reward,
                key=hash_value(["reward", assignment.remote_id]),
            )

    def hold_at_most(self, posting: Posting, places: int) -> None:
        if (freed := posting.held - max(places, 0)) > 0:
            self.tally.hold(posting.items, -freed)
            posting.held -= freed

    def pause(self, reason: str) -> None:
        if self.state == Study.State.OPEN:
            Study.objects.filter(pk=self.study.pk).update(state=Study.State.PAUSED)
            self.state = Study.State.PAUSED
            self.study.events.create(kind="paused", text=reason)

    def wake(self) -> None:
        wake(self.campaign)

    def close(self) -> None:
        self.tally.flush()
        self._restate()
        if self._entries:
            LedgerEntry.objects.bulk_create(self._entries, batch_size=500)
            self.campaign.save(update_fields=["promised", "paid"])

    def _restate(self) -> None:
        states: dict[int, Counter[str]] = defaultdict(Counter)
        ids = list(self._postings)
        for at in range(0, len(ids), 500):
            rows = Assignment.objects.filter(posting__in=ids[at : at + 500]).order_by()
            groups = rows.values_list("posting", "state", "decision", "extra").annotate(
                n=Count("id")
            )
            for pk, state, decision, extra, number in groups:
                states[pk][state] += 0 if extra else number
                if decision == Assignment.Decision.APPROVE and state not in Assignment.CONFIRMED:
                    states[pk]["unplaced"] += number
        change, changes = 0, defaultdict(list)
        for pk, posting in self._postings.items():
            owed = posting.cost * self._places_to_cover(posting, states[pk])
            change, posting.promised = change + owed - posting.promised, owed
            is_current = posting.over or posting.places == posting.remote_places
            busy = any(states[pk][state] for state in (*UNSETTLED, "unplaced"))
            posting.settled = is_current and not posting.waiting and not busy
            before = self._as_read[pk]
            changes[tuple((k, v) for k, v in _columns(posting).items() if v != before[k])].append(
                pk
            )
        for fields, pks in changes.items():  # most change in the same way
            for at in range(0, len(pks) if fields else 0, 500):
                Posting.objects.filter(pk__in=pks[at : at + 500]).update(**dict(fields))
        self.enter(kind=LedgerEntry.Kind.PLACES, promised=change)

    def _places_to_cover(self, posting: Posting, states: Counter[str]) -> int:
        """Those that could still cost money."""
        unpaid = posting.places - states[State.APPROVED]
        unpaid -= 0 if self.reopens_rejected else states[State.REJECTED]
        if posting.over:
            unpaid = min(unpaid, posting.waiting + states[State.SUBMITTED])
        return max(unpaid, states[State.SUBMITTED]) + states["unplaced"]


def _columns(posting: Posting) -> dict[str, object]:
    return {name: getattr(posting, name) for name in _KEPT}


@contextmanager
def open_books(study: Study) -> Iterator[Books]:
    with locked(study) as state:
        books = Books(study, state)
        yield books
        books.close()


def wake(campaign: Campaign) -> None:
    """Have a worker sync it now."""
    if campaign.pays:
        Campaign.objects.filter(pk=campaign.pk).update(next_sync_at=clock.now())


def campaign_of(study: Study) -> Campaign | None:
    return Campaign.objects.filter(study=study).first()


def paying_campaign(study: Study) -> Campaign:
    if (campaign := campaign_of(study)) is None or not campaign.pays:
        copy = study.rehearsals.exclude(channel="").first()
        hint = f" Did you mean {copy.name}?" if copy else ""
        raise InputError(f"{study.name} is not on a marketplace.{hint}")
    return campaign


def check_may_pay(campaign: Campaign) -> None:
    """Practice and sandboxes cost nothing, so they are open to researchers."""
    if campaign.pays and campaign.environment == "live":
        require(Role.OWNER, campaign.study.project, "launch paid work or pay for it")
