"""Deciding which places to offer. Nothing here calls a marketplace; `publishing` does that."""

import math
from base64 import b32encode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count

from django.db.models import Count, F, Max, Q, Sum
from django.utils import timezone

from annotation import checks, evidence
from annotation.adaptive import form_of
from annotation.campaigns.books import Books
from annotation.channels import connect, marketplace_named
from annotation.models import Answer, Assignment, Campaign, Item, LedgerEntry, Posting, Study
from tacomet.hashing import hash_value
from tacomet.money import money

State = Posting.State
KEY_ENDING = 9  # characters after the campaign's key. Yahoo allows 20 in all.
_ROOM = F("quota") - F("taken")
_REPORTS_THAT_HOLD = 2
_POSTINGS_AT_ONCE = 500  # annotators wait for the lock meanwhile


def follow_study(books: Books) -> None:
    """Make the postings wanted as the study is: open, paused or ended."""
    if books.state == Study.State.CLOSED:
        end_all(books)
    elif books.state == Study.State.PAUSED:
        books.campaign.postings.filter(state=State.OPEN, settled=False).update(state=State.PAUSED)
    elif books.campaign.batched:  # hosted ones reopen when there is work for them
        books.campaign.postings.filter(state=State.PAUSED).update(state=State.OPEN)


def end_all(books: Books) -> None:
    postings = books.campaign.postings.exclude(state=State.ENDED)
    unseen = Q(tried_at=None) if books.campaign.pays else Q(pk=None)
    idle = postings.filter(Q(settled=True, promised__gt=0) | unseen)
    for posting in books.postings(idle.values_list("pk", flat=True)):
        give_up(books, posting)
    postings.update(state=State.ENDED)


def give_up(books: Books, posting: Posting) -> None:
    """For a posting that is known to take nobody else."""
    posting.state, posting.over, posting.waiting = State.ENDED, True, 0
    books.hold_at_most(posting, 0)


def plan(books: Books) -> tuple[bool, str]:
    """Add the places that the open items need. Returns whether to call again, and any shortfall."""
    if books.campaign.left < 0:
        books.pause("What was added or paid on the marketplace's own site has passed the cap.")
    follow_study(books)
    books.tally.use_what_is_paid_for()
    if books.state != Study.State.OPEN:
        return False, ""
    _hold_reported_items(books.study)
    buyer = _Buyer(books)
    (_plan_batches if books.campaign.batched else _plan_places)(books, buyer)
    return buyer.finish(), buyer.shortfall


def _hold_reported_items(study: Study) -> None:
    """Or each replacement would be paid in full to report the same item."""
    vouched = evidence.vouched_answers(study, None)  # anyone can make up a task
    reports = vouched.filter(state=Answer.State.REPORTED, annotator__excluded=False).order_by()
    often = reports.values("item").annotate(people=Count("annotator", distinct=True))
    often = often.filter(people__gte=_REPORTS_THAT_HOLD)
    study.items.with_room().filter(pk__in=often.values("item"), cleared=False).update(
        role=Item.Role.HELD
    )


def _plan_places(books: Books, buyer: _Buyer) -> None:
    campaign, study = books.campaign, books.study
    room = study.items.with_room().aggregate(
        total=Sum(_ROOM), deepest=Max(_ROOM), items=Count("id")
    )
    current = campaign.postings.exclude(state=State.ENDED)
    live = study.assignments.filter(state__in=Assignment.LIVE).order_by()
    claimed = dict(live.values_list("posting").annotate(Count("id")))
    coming = F("waiting") + F("places") - F("remote_places")
    rows = current.filter(settled=False).values_list("pk", "state", coming)
    unclaimed = [(pk, state, n - claimed.get(pk, 0)) for pk, state, n in rows]
    if not room["total"]:  # a newcomer would find nothing to do
        for posting in books.postings(
            pk for pk, state, n in unclaimed if n > 0 and state == "open"
        ):
            posting.state = State.PAUSED
        return
    for posting in books.postings(pk for pk, state, _ in unclaimed if state == State.PAUSED):
        posting.state = State.OPEN
    # Each place is another person, so an item that lacks three answers needs three places.
    needed = max(math.ceil(room["total"] / campaign.size), room["deepest"])
    on_offer = sum(max(n, 0) for *_, n in unclaimed)
    if form_of(study) and (on_offer or claimed):
        # A short task costs as much as a full one, and the work under way may yet fill it.
        needed = room["total"] // campaign.size if room["items"] >= campaign.size else 0
    needed -= on_offer
    if needed <= 0:
        return
    if not marketplace_named(campaign.channel).rules.one_posting:
        quota = study.plan["options"]["answers"]
        while needed > 0 and buyer.add([], min(needed, quota)):
            needed -= quota
    elif latest := current.last():
        buyer.grow(books.posting(latest.pk), needed)
    else:
        buyer.add([], needed)


def is_between_rounds(campaign: Campaign) -> bool:
    """No fixed task is out. Items that reopen wait until then, so that they fill whole tasks."""
    return not campaign.postings.filter(held__gt=0, tried_at__isnull=False).exists()


def _plan_batches(books: Books, buyer: _Buyer) -> None:
    if form_of(books.study) and not is_between_rounds(books.campaign):
        return
    room = dict(books.study.items.with_room().values_list("number", _ROOM))
    if room and buyer.affordable(1, books.campaign.cost):
        _extend_batches(books, buyer, room)
        for places, numbers in batches(books, room):
            if not buyer.add(numbers, places):
                return


def _extend_batches(books: Books, buyer: _Buyer, room: dict[int, int]) -> None:
    """Better than a new task, since the marketplace keeps out whoever has done this one."""
    campaign, last_item = books.campaign, books.study.item_count
    market = marketplace_named(campaign.channel)
    published = campaign.postings.exclude(state=State.ENDED).exclude(remote_id="")
    for pk, numbers, places in published.values_list("pk", "items", "places"):
        lacking = min(room.get(number, 0) for number in numbers if number <= last_item)
        if (more := min(lacking, market.most_places(places) - places)) > 0:
            more = buyer.grow(books.posting(pk), more)
            for number in room.keys() & numbers:
                room[number] -= more


def batches(books: Books, room: dict[int, int]) -> Iterator[tuple[int, list[int]]]:
    """Tasks, each of items that lack the same number of answers, with that number."""
    by_room = defaultdict(list)
    for number, lacking in room.items():
        by_room[lacking].append(number)
    size = books.campaign.size
    for lacking in sorted(filter(None, by_room), reverse=True):
        for at in range(0, len(by_room[lacking]), size):
            yield lacking, by_room[lacking][at : at + size]


def _key_ending(number: int, items: Sequence[int]) -> str:
    """After a restore a number comes round again. Other items must not get the earlier answers."""
    if not items:
        return f"x{number}"
    digest = bytes.fromhex(hash_value([number, list(items)]))
    return b32encode(digest).decode().lower()[:KEY_ENDING]


def new_posting(campaign: Campaign, number: int, items: Sequence[int], places: int) -> Posting:
    planned, now = checks.planned(campaign.study), timezone.now()
    extra = checks.checks_in_a_task(campaign.size, len(planned["mixed"]), planned["every"])
    return Posting(
        campaign=campaign,
        key=campaign.key + _key_ending(number, items),
        items=list(items),
        held=places if items else 0,
        size=campaign.size,
        shown=campaign.size + extra,
        seconds=campaign.seconds,
        reward=campaign.reward,
        cost=campaign.cost,
        promised=places * campaign.cost,
        places=places,
        created_at=now,
        looked_at=now,
    )


class _Buyer:
    """Adds places as far as the caps on money and on places allow."""

    def __init__(self, books: Books) -> None:
        self._books, self._campaign = books, books.campaign
        self._market = connect(books.campaign)
        self._new: list[Posting] = []
        self._spent = 0
        self._counts: dict[str, int] = {}
        self.shortfall = ""

    @cached_property
    def _keys(self) -> set[str]:
        """Postings that were found after a restore can leave gaps in the numbers."""
        return set(self._campaign.postings.values_list("key", flat=True))

    def affordable(self, wanted: int, cost: int) -> int:
        campaign = self._campaign
        if not self._counts:
            bought = Sum("places", filter=Q(over=False), default=0)
            self._counts = campaign.postings.aggregate(places=bought)
            used = Assignment.objects.filter(posting__campaign=campaign, posting__over=True)
            self._counts["places"] += used.filter(state__in=Assignment.CONFIRMED).count()
        if campaign.restored_at:
            self.shortfall = "Nothing is bought until bonuses sent before the restore have shown."
            return 0
        by_money = max(campaign.left - self._spent, 0) // cost
        by_places = max(campaign.most_places - self._counts["places"], 0)
        if by_money < wanted:
            cap = money(campaign.cap, campaign.currency)
            self.shortfall = f"More answers are needed than the cap of {cap} covers."
        elif by_places < wanted:
            self.shortfall = f"More tasks are needed than the limit of {campaign.most_places:,}."
        return min(wanted, by_money, by_places)

    def add(self, numbers: list[int], wanted: int) -> int:
        if len(self._new) == _POSTINGS_AT_ONCE:
            return 0
        if places := self._buy(wanted, self._campaign.cost):
            items = checks.mixed_in(self._books.study, numbers) if numbers else []
            numbered = count(len(self._keys) + 1)
            candidates = (new_posting(self._campaign, n, items, places) for n in numbered)
            self._new.append(posting := next(p for p in candidates if p.key not in self._keys))
            self._keys.add(posting.key)
            if not self._market.rules.one_posting:  # a small posting may have a lower fee
                posting.cost = self._market.place_cost(posting.reward, places)
                self._spent += places * posting.cost - posting.promised
                posting.promised = places * posting.cost
        return places

    def grow(self, posting: Posting, wanted: int) -> int:
        if places := self._buy(wanted, posting.cost):
            posting.places += places
            posting.promised += places * posting.cost
            posting.held += places if posting.items else 0
            posting.state, posting.remote_state = State.OPEN, ""  # it may have expired since
            self._books.tally.hold(posting.items, places)
        return places

    def _buy(self, wanted: int, cost: int) -> int:
        places = self.affordable(wanted, cost)
        self._spent += places * cost
        self._counts["places"] += places
        return places

    def finish(self) -> bool:
        self._books.tally.slots([number for posting in self._new for number in posting.items])
        for posting in Posting.objects.bulk_create(self._new):
            self._books.tally.hold(posting.items, posting.held)
        self._books.promise(LedgerEntry.Kind.PLACES, self._spent)
        return len(self._new) == _POSTINGS_AT_ONCE
