"""Bonuses: owed once, sent once, and looked up whenever the outcome is in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, get_args

from django.db.models import Count, Q, QuerySet

from accounts.access import audit
from annotation.annotators import platform_ids
from annotation.campaigns import clock
from annotation.campaigns.books import Books, OverCap, check_may_pay, open_books, paying_campaign
from annotation.campaigns.contact import CALLS_AT_ONCE, Contact
from annotation.campaigns.restored import check_caught_up
from annotation.channels import marketplace as m
from annotation.models import Annotator, Assignment, Bonus, LedgerEntry, Study
from tacomet.errors import InputError
from tacomet.hashing import hash_value
from tacomet.money import fee_on, money

State = Bonus.State
Settlement = Literal["paid", "resend", "drop"]
SETTLEMENTS: dict[str, Settlement] = {how: how for how in get_args(Settlement)}
GIVEN_BEFORE = "They have had that bonus. To pay it again, give another reason."
PAID_BY_BONUS = "A bonus was given in place of its reward."
FOUND = "Found on the marketplace after a restore."
SHOWS_WITHIN = timedelta(minutes=30)  # Prolific pays "in the following minutes"
_LONGEST_REASON = 1000


def owe(
    books: Books, assignment: Assignment, amount: int, reason: str, *, needs_approval: bool
) -> bool:
    """The same amount for the same task and reason is one bonus, however often it is asked for."""
    campaign = books.campaign
    key = hash_value(
        ["bonus", assignment.remote_id, assignment.annotator.pseudonym, amount, reason]
    )
    earlier = campaign.bonuses.filter(key=key).first()
    if earlier and earlier.state != State.DROPPED:
        return False
    bonus = earlier or Bonus(campaign=campaign, assignment=assignment, key=key, amount=amount)
    bonus.cost = amount + fee_on(amount, campaign.fee_rate)
    bonus.reason, bonus.needs_approval = reason, needs_approval
    bonus.state, bonus.problem = State.OWED, ""
    books.promise(LedgerEntry.Kind.BONUS, bonus.cost, assignment)
    bonus.save()
    return True


def give(study: Study, annotator: Annotator, amount: int, reason: str) -> bool:
    """By the researcher's choice, so it is also the way to pay for work that cannot be approved."""
    check_may_pay(campaign := paying_campaign(study))
    check_caught_up(campaign)
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= _LONGEST_REASON or not reason.isprintable():
        raise InputError(f"reason: say why, in at most {_LONGEST_REASON} characters")
    with open_books(study) as books:
        books.wake()
        same = books.campaign.bonuses.filter(assignment__annotator=annotator, amount=amount)
        if same.filter(reason=reason).exclude(state=State.DROPPED).exists():
            return False
        if found := same.filter(reason=FOUND).first():  # most likely it is this one, given again
            same.filter(pk=found.pk).update(reason=reason)
            return False
        tasks = annotator.assignments.select_related("posting")
        task = tasks.filter(state=Assignment.State.APPROVED).first()
        task = task or tasks.filter(state__in=Assignment.CONFIRMED).first() or tasks.last()
        if task is None:
            raise InputError(f"{annotator} has no task to add a bonus to.")
        owe(books, task, amount, reason, needs_approval=False)
        audit("money.bonus", study, f"{money(amount, books.campaign.currency)} to {annotator}.")
        _set_against(tasks.filter(Assignment.UNCONFIRMED), amount)
        return True


def _set_against(unpaid: QuerySet[Assignment], amount: int) -> None:
    for lost in unpaid.exclude(problem=PAID_BY_BONUS).select_related("posting"):
        if (amount := amount - lost.posting.reward) >= 0:
            lost.problem = PAID_BY_BONUS  # if it is handed in after all, it waits for review
            lost.save(update_fields=["problem"])


def enter_found(books: Books, task: Assignment, amount: int, cost: int, times: int) -> None:
    """After a restore: the marketplace has paid the task this amount that many times in all."""
    same = task.bonuses.filter(amount=amount)
    pending = sorted(same.filter(state__in=Bonus.PENDING), key=lambda b: b.state == State.OWED)
    not_these = max((bonus.seen_before or 0 for bonus in pending), default=0)
    for number in range(same.filter(state=State.PAID).count(), times):
        if pending and number >= not_these:
            bonus = pending.pop(0)
        else:
            key = hash_value(["found", task.remote_id, amount, number])
            bonus = Bonus(campaign=books.campaign, assignment=task, key=key, amount=amount, cost=0)
            bonus.reason, bonus.needs_approval = FOUND, False
            unpaid = Assignment.UNCONFIRMED | Q(state=Assignment.State.SUBMITTED, screened=False)
            _set_against(task.annotator.assignments.filter(unpaid), amount)
        books.enter(kind=LedgerEntry.Kind.BONUS, assignment=task, promised=cost - bonus.cost)
        bonus.cost = cost
        _close(books, bonus, paid=True)


def settle(study: Study, bonus_id: int, how: Settlement) -> None:
    """The researcher's word on a flagged bonus, after looking at the marketplace's own site."""
    check_may_pay(paying_campaign(study))
    with open_books(study) as books:
        bonus = books.campaign.bonuses.filter(pk=bonus_id, state=State.FLAGGED).first()
        if bonus is None:
            raise InputError(f"{study.name} has no flagged bonus {bonus_id}.")
        if how == "resend":
            _set(bonus, State.OWED)
        else:
            _close(books, bonus, paid=how == "paid")
        study.events.create(kind="bonus", text=f"{bonus} was settled by hand: {how}")
        audit("money.bonus_settled", study, f"{bonus}: {how}.")
        books.wake()


@dataclass
class _Pending:
    bonus: Bonus
    order: m.BonusOrder
    explained: int  # bonuses of this amount that the marketplace may show without this one
    shown: int = 0
    priced: m.PricedBonus | None = None


def pay(contact: Contact) -> None:
    _drop_for_rejected_work(contact)
    pending = contact.campaign.bonuses.filter(state__in=Bonus.PENDING)
    ready = pending.filter(Q(needs_approval=False) | Q(assignment__state=Assignment.State.APPROVED))
    # One at a time for each task, or a look-up could not tell which of two it shows.
    queue = sorted(ready.values_list("state", "pk", "assignment"), key=lambda r: r[0] == State.OWED)
    first: dict[int, int] = {}
    for _, pk, assignment_id in queue:
        first.setdefault(assignment_id, pk)
    # In small chunks, since a kill leaves the whole of one in doubt.
    for ids in contact.chunks("Paying bonuses", list(first.values()), CALLS_AT_ONCE):
        looked = contact.each(lambda each: _look_up(contact.market, each), _load(contact, ids))
        with open_books(contact.study) as books:
            claimed = [each for each, outcome in looked if _may_send(books, each, outcome)]
        outcomes = contact.each(lambda each: _send(contact.market, each), claimed)
        with open_books(contact.study) as books:
            for each, outcome in outcomes:
                _note_outcome(books, each, outcome)


def _drop_for_rejected_work(contact: Contact) -> None:
    lost = contact.campaign.bonuses.filter(
        state=State.OWED,
        needs_approval=True,
        assignment__state__in=[Assignment.State.REJECTED, Assignment.State.RETURNED],
    )
    if lost.exists():
        with open_books(contact.study) as books:
            for bonus in lost:
                _close(books, bonus, paid=False)
                books.study.events.create(kind="bonus", text=f"{bonus} was dropped with its task")


def _load(contact: Contact, ids: Sequence[int]) -> list[_Pending]:
    every = contact.campaign.bonuses
    rows = every.filter(pk__in=ids, state__in=Bonus.PENDING)
    bonuses = list(rows.select_related("assignment__annotator", "assignment__posting"))
    workers = platform_ids(bonus.assignment.annotator for bonus in bonuses)
    paid = every.filter(state=State.PAID, assignment__in=[b.assignment_id for b in bonuses])
    groups = paid.order_by().values_list("assignment", "amount").annotate(Count("id"))
    times_paid = {(task, amount): times for task, amount, times in groups}
    loaded = []
    for bonus in bonuses:
        task = bonus.assignment
        worker = workers.get(task.annotator.pseudonym, "?")
        ids_there = task.posting.remote_id, task.remote_id, worker
        order = m.BonusOrder(bonus.key, *ids_there, bonus.amount, bonus.reason)
        explained = max(bonus.seen_before or 0, times_paid.get((task.pk, bonus.amount), 0))
        loaded.append(_Pending(bonus, order, explained))
    return loaded


def _look_up(market: m.Marketplace, each: _Pending) -> None:
    if each.order.worker == "?" and each.bonus.assignment.state in Assignment.CONFIRMED:
        # They were erased here. The marketplace still knows them, and its word is not stored.
        worker = market.submission(each.order.submission).worker
        each.order = each.order._replace(worker=worker)
    each.shown = market.bonuses(each.order).count(each.bonus.amount)
    state = each.bonus.state
    is_due = state == State.OWED or (state == State.SENT and market.rules.bonus_keys)
    if is_due and each.shown <= each.explained:
        each.priced = market.price_bonus(each.order)


def _may_send(books: Books, each: _Pending, outcome: m.ChannelError | None) -> bool:
    """Act on the look-up. Only the sync that stores "sent" may send."""
    bonus = Bonus.objects.get(pk=each.bonus.pk)
    if (bonus.state, bonus.sent_at) != (each.bonus.state, each.bonus.sent_at):
        return False
    if outcome:
        if isinstance(outcome, m.Refused):
            _set(bonus, State.FLAGGED, str(outcome))
        return False
    if each.shown > each.explained:
        if bonus.sent_at:
            _close(books, bonus, paid=True)
        else:
            bonus.seen_before = each.shown
            amount = money(bonus.amount, books.campaign.currency)
            _set(
                bonus, State.FLAGGED, f"The task already has a bonus of {amount} that is not ours."
            )
        return False
    if each.priced is None:
        _flag_if_overdue(bonus)
        return False
    try:
        books.promise(LedgerEntry.Kind.BONUS, each.priced.cost - bonus.cost, bonus.assignment)
    except OverCap as error:
        _set(bonus, State.FLAGGED, f"Its fee is higher than expected. {error}")
        return False
    bonus.cost, bonus.seen_before = each.priced.cost, each.explained
    if bonus.state == State.OWED:
        bonus.sent_at = clock.now()
    _set(bonus, State.SENT)
    return True


def _send(market: m.Marketplace, each: _Pending) -> bool:
    assert each.priced is not None
    return market.send_bonus(each.priced)


def _note_outcome(books: Books, each: _Pending, outcome: bool | m.ChannelError) -> None:
    bonus = Bonus.objects.get(pk=each.bonus.pk)
    if bonus.state != State.SENT:
        return
    if outcome is True:
        _close(books, bonus, paid=True)
    elif isinstance(outcome, m.Refused):
        _set(bonus, State.FLAGGED, str(outcome))
    elif isinstance(outcome, m.NotSent) and each.bonus.state == State.OWED:
        bonus.sent_at = each.bonus.sent_at
        _set(bonus, State.OWED)
    elif outcome is False:
        _flag_if_overdue(bonus)


def _flag_if_overdue(bonus: Bonus) -> None:
    if bonus.state == State.SENT and bonus.sent_at and clock.now() - bonus.sent_at > SHOWS_WITHIN:
        _set(bonus, State.FLAGGED, "It may have been sent, but the marketplace does not show it.")


def _set(bonus: Bonus, state: State, problem: str = "") -> None:
    bonus.state, bonus.problem = state, problem
    bonus.save()


def _close(books: Books, bonus: Bonus, *, paid: bool) -> None:
    _set(bonus, State.PAID if paid else State.DROPPED)
    spent = {"amount": bonus.amount, "fee": bonus.cost - bonus.amount, "key": bonus.key}
    books.enter(
        kind=LedgerEntry.Kind.BONUS,
        assignment_id=bonus.assignment_id,
        promised=-bonus.cost,
        **(spent if paid else {}),
    )
