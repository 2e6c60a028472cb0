"""After a restore: entering in the books all that the marketplace has done since the backup.

Like any step of a sync, it may be cut short, repeated or run twice at once.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from annotation.campaigns import bonuses, clock, collecting, decisions, places, publishing
from annotation.campaigns.books import Books, open_books
from annotation.campaigns.contact import Contact
from annotation.campaigns.offers import address_of, mark_of
from annotation.campaigns.submissions import add
from annotation.channels.marketplace import (
    BonusOrder,
    ChannelError,
    Listed,
    Record,
    Refused,
    Submission,
)
from annotation.models import Assignment, Bonus, Posting, Study
from tacomet.hashing import hash_value
from tacomet.money import fee_on

State = Posting.State


def catch_up(contact: Contact) -> bool:
    """Returns whether the books are good enough to approve work.

    Where a bonus is paid some time after it is sent, one may still be on its way. So the record is
    read once more after that time, and `restored_at` holds back bonuses and new places.
    """
    campaign = contact.campaign
    if (restored_at := campaign.restored_at) is None:
        return True
    is_last = contact.market.rules.bonus_keys or clock.now() > restored_at + bonuses.SHOWS_WITHIN
    if campaign.caught_up and not is_last:
        return True
    errors = contact.errors
    publishing.prepare(contact)
    _find_postings(contact)
    publishing.change_postings(contact, State.PAUSED, State.ENDED)
    collecting.collect(contact, thorough=True)
    _find_bonuses(contact)
    if contact.errors > errors:
        return False
    decisions.screen(contact.study)  # the plan's exclusions make the room that they made before
    with open_books(contact.study) as books:
        _hold_items(books)
        campaign.restored_at, campaign.caught_up = None if is_last else restored_at, True
        campaign.save(update_fields=["restored_at", "caught_up"])
    return True


def _find_postings(contact: Contact) -> None:
    keys = contact.market.postings()
    for some in contact.chunks("Finding tasks from after the backup", list(keys)):
        outcomes = contact.each(contact.market.listed, some)
        found = {pk: each for pk, each in outcomes if not isinstance(each, ChannelError)}
        with open_books(contact.study) as books:
            marks = _numbers_by_mark(books.study, list(found.values()))
            for remote_id, listed in found.items():
                if posting := _posting_for(books, keys[remote_id], remote_id, listed, marks):
                    _follow(posting, remote_id, listed)


def _numbers_by_mark(study: Study, found: Sequence[Listed]) -> dict[str, int]:
    if not (wanted := {mark for listed in found for mark in listed.items}):
        return {}
    rows = study.items.values_list("content_hash", "number").iterator(10_000)
    return {mark: number for hashed, number in rows if (mark := mark_of(hashed)) in wanted}


def _posting_for(
    books: Books, key: str, remote_id: str, listed: Listed, marks: dict[str, int]
) -> Posting | None:
    campaign, every = books.campaign, books.campaign.postings
    # A key that lacks its id is that of a posting which was planned before the backup.
    known = every.filter(remote_id=remote_id).first() or every.filter(key=key, remote_id="").first()
    if known:
        return books.posting(known.pk)
    items = [marks[mark] for mark in listed.items if mark in marks]
    items = items if len(items) == len(listed.items) else []  # or answers would slip a place
    posting = places.new_posting(campaign, 0, items, places=0)
    posting.key = key
    if every.filter(key=key).exists():
        if listed.is_draft:
            return None  # a twin, which costs nothing
        posting.key = campaign.key + hash_value(remote_id)[: places.KEY_ENDING]
    # One made on other terms, as after a pilot, is ended. What it has bought is still collected.
    is_hosted_here = listed.url.startswith(address_of(campaign)) and not campaign.batched
    fits = listed.reward == campaign.reward and (is_hosted_here or (campaign.batched and items))
    is_wanted = fits and books.state != Study.State.CLOSED
    posting.state = State.PAUSED if is_wanted else State.ENDED
    posting.reward, posting.cost = listed.reward, listed.cost
    posting.save()
    return books.posting(posting.pk)


def _follow(posting: Posting, remote_id: str, listed: Listed) -> None:
    if not posting.remote_id:
        posting.remote_id, posting.remote_state, posting.over = remote_id, "", False
        posting.tried_at = posting.tried_at or clock.now()
    if not listed.is_draft and not posting.assignments.exists():
        posting.cost = max(posting.cost, listed.cost)  # fees are checked when a draft is opened
    if (added := listed.places - posting.remote_places) > 0:
        posting.remote_places, posting.places = listed.places, max(posting.places, listed.places)
        posting.waiting, posting.remote_state = posting.waiting + added, ""


def _hold_items(books: Books) -> None:
    """A fixed task's open places need room on its items, or they would buy what nobody needs."""
    out = books.campaign.postings.filter(settled=False).exclude(state=State.ENDED)
    for posting in books.postings(out.exclude(items=[]).values_list("pk", flat=True)):
        if (more := posting.waiting - posting.held) > 0:
            slots = [slot for slot in books.tally.slots(posting.items) if slot.quota]
            if all(slot.taken + slot.more_taken + more <= slot.quota for slot in slots):
                books.tally.hold(posting.items, more)
                posting.held += more
            else:
                posting.state = State.ENDED


def _find_bonuses(contact: Contact) -> None:
    campaign, market = contact.campaign, contact.market
    ids = dict(campaign.postings.exclude(remote_id="").values_list("remote_id", "pk"))
    costs = dict(campaign.bonuses.filter(state=Bonus.State.PAID).values_list("amount", "cost"))

    def read(posting: str) -> Record:
        """With the cost of each amount, since the campaign's own rate of fees is rounded up."""
        record = market.record(posting)
        for each in record.submissions:
            for amount in set(record.bonuses.get(each.id, ())) - costs.keys():
                try:
                    order = BonusOrder("", posting, each.id, each.worker, amount, "")
                    costs[amount] = market.price_bonus(order).cost
                except Refused:
                    costs[amount] = amount + fee_on(amount, campaign.fee_rate)
        return record

    for some in contact.chunks("Finding bonuses from after the backup", list(ids)):
        records = [
            (pk, found) for pk, found in contact.each(read, some) if isinstance(found, Record)
        ]
        with open_books(contact.study) as books:
            for remote_id, record in records:
                for each in record.submissions:
                    for amount, times in Counter(record.bonuses.get(each.id, ())).items():
                        task = _task_for(books, books.posting(ids[remote_id]), each)
                        bonuses.enter_found(books, task, amount, costs[amount], times)


def _task_for(books: Books, posting: Posting, submission: Submission) -> Assignment:
    """Work that timed out can have a bonus too, and then no look has made a row for it."""
    rows = books.study.assignments.filter(remote_id=submission.id).select_related("annotator")
    if not rows.exists():
        is_confirmed = submission.status in Assignment.CONFIRMED
        add(
            books,
            [(posting, submission if is_confirmed else replace(submission, status="returned"))],
        )
    return rows.filter(state__in=Assignment.CONFIRMED).first() or rows.latest("pk")
