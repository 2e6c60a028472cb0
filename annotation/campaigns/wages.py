"""What annotators really earn an hour, by the marketplace's clock, and topping that up."""

from dataclasses import dataclass
from statistics import median

from django.db.models import F, Q, QuerySet, Sum

from accounts.access import audit
from annotation.campaigns.bonuses import owe
from annotation.campaigns.books import check_may_pay, open_books, paying_campaign
from annotation.campaigns.restored import check_caught_up
from annotation.models import Assignment, Bonus, Study
from annotation.wording import interface_words
from tacomet.errors import InputError
from tacomet.money import fee_on, hourly_pay, money, pay_for

State = Assignment.State
_NOT_DROPPED = Q(bonuses__state__in=[*Bonus.PENDING, Bonus.State.PAID])
_PAY = F("posting__reward") + Sum("bonuses__amount", filter=_NOT_DROPPED, default=0)


def _worked(study: Study) -> QuerySet[Assignment]:
    """Finished tasks that are or may be paid."""
    return study.assignments.filter(state__in=[State.SUBMITTED, State.APPROVED], complete=True)


def _timed(study: Study) -> QuerySet[Assignment]:
    """Rushed work would make the pay look better than it is."""
    return _worked(study).filter(seconds__gt=0, annotator__excluded=False)


def measured_pace(study: Study) -> float | None:
    """The median seconds for an item, with the instructions counted as a few more items."""
    overhead = paying_campaign(study).overhead
    rows = _timed(study).values_list("seconds", "answered")
    paces = [seconds / (answered + overhead) for seconds, answered in rows if seconds]
    return median(paces) if paces else None


def real_hourly(study: Study) -> int | None:
    """The median over tasks, with bonuses that are paid or owed."""
    rows = _timed(study).annotate(pay=_PAY).values_list("seconds", "pay")
    rates = [hourly_pay(pay, seconds) for seconds, pay in rows if seconds]
    return round(median(rates)) if rates else None


@dataclass(frozen=True)
class TopUp:
    hourly: int
    amounts: dict[int, int]  # by assignment
    cost: int


def plan_top_up(study: Study, hourly: int) -> TopUp:
    """For each task's items at the median pace, so that neither idling nor haste changes it."""
    campaign = paying_campaign(study)
    if (pace := measured_pace(study)) is None:
        raise InputError("No task has been finished, so there is no time to go by.")
    rows = _worked(study).annotate(pay=_PAY).values_list("id", "answered", "pay")
    short = {pk: pay_for(pace * (n + campaign.overhead), hourly) - pay for pk, n, pay in rows}
    amounts = {pk: amount for pk, amount in short.items() if amount > 0}
    cost = sum(amount + fee_on(amount, campaign.fee_rate) for amount in amounts.values())
    return TopUp(hourly, amounts, cost)


def top_up(study: Study, hourly: int, *, most_cost: int | None = None) -> TopUp:
    """For all or none. A task's top-up is sent once that task is approved."""
    check_may_pay(campaign := paying_campaign(study))
    check_caught_up(campaign)
    with open_books(study) as books:
        planned, campaign = plan_top_up(study, hourly), books.campaign
        if most_cost is not None and planned.cost > most_cost:
            raise InputError("More work has arrived, and the cost has changed. Look at it again.")
        books.check_left(planned.cost)
        wage = money(hourly, campaign.currency)
        tasks = study.assignments.select_related("annotator").in_bulk(list(planned.amounts))
        for pk, amount in planned.amounts.items():
            reason = interface_words(study.language)["top_up"].format(wage=wage)
            if earlier := tasks[pk].bonuses.exclude(state=Bonus.State.DROPPED).count():
                reason += f" ({earlier + 1})"
            owe(books, tasks[pk], amount, reason, needs_approval=True)
        if tasks:
            text = f"Pay for {len(tasks):,} tasks was topped up to {wage} an hour."
            study.events.create(kind="amendment", text=text)
            audit("money.topped_up", study, text)
            books.wake()
        return planned
