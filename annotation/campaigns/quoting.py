"""What a study would cost on a marketplace, and what it would pay."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from annotation.channels.marketplace import Account, Marketplace, NoKey
from annotation.checks import USUAL_EVERY, checks_in_a_task
from annotation.models import Study
from annotation.questions import assumed_seconds
from tacomet.errors import InputError
from tacomet.money import as_decimal, cents, fee_on, hourly_pay, money, pay_for
from tacomet.terms import Terms

_LONGEST_USUAL_TASK = 900  # seconds; long items make for fewer in a task
_USUAL_HOURLY = {"USD": 1200, "GBP": 900}  # what Prolific recommends
_LOW_HOURLY = 800
_ROOM_FOR_REPLACEMENTS = 1.2


@dataclass(frozen=True)
class Quote:
    marketplace: str
    account: Account
    connected: bool  # or else the currency and fees are assumed
    items: int
    answers: int
    size: int  # items in a task
    checks: int  # beside those
    tasks: int
    seconds: int
    overhead: float  # instructions and practice, as a number of items
    reward: int
    cost: int  # of one task, with fees
    warnings: list[str] = field(default_factory=list)

    @property
    def total(self) -> int:
        return self.tasks * self.cost

    @property
    def hourly(self) -> int:
        return hourly_pay(self.reward, self.seconds)

    @property
    def suggested_cap(self) -> int:
        return math.ceil(self.total * _ROOM_FOR_REPLACEMENTS / 100) * 100

    def lines(self) -> list[tuple[str, str]]:
        def sum_of(amount: int) -> str:
            return money(amount, self.account.currency)

        rewards = self.tasks * self.reward
        return [
            ("Items", f"{self.items:,}, for {self.answers:,} answers"),
            ("Tasks", f"{self.tasks:,} on {self.marketplace}"),
            ("In a task", f"{self.size:,} to judge and {self.checks} to check attention"),
            ("Time for a task", f"about {self.seconds / 60:.1f} minutes"),
            ("Reward", f"{sum_of(self.reward)} a task, which is {sum_of(self.hourly)} an hour"),
            ("Rewards", sum_of(rewards)),
            ("Fees", sum_of(self.total - rewards)),
            ("Full cost", sum_of(self.total)),
            ("Suggested cap", f"{sum_of(self.suggested_cap)}, with room for replacements"),
            *([("Balance", sum_of(self.account.balance))] if self.connected else []),
        ]

    def as_json(self) -> dict[str, Any]:
        amounts = {
            "reward": self.reward,
            "hourly": self.hourly,
            "fees": self.total - self.tasks * self.reward,
            "cost": self.total,
            "suggested_cap": self.suggested_cap,
        }
        return {
            "items": self.items,
            "tasks": self.tasks,
            "items_per_task": self.size,
            "seconds_per_task": self.seconds,
            "currency": self.account.currency,
            "balance": str(as_decimal(self.account.balance)) if self.connected else None,
        } | {name: str(as_decimal(amount)) for name, amount in amounts.items()}


def quote(
    study: Study,
    market: Marketplace,
    terms: Terms,
    *,
    items: int,
    check_uses: Sequence[str],
    batched: bool,
    measured: float | None = None,
    needs_account: bool = True,
) -> Quote:
    """`measured` is a pilot's seconds for an item."""
    rules, quota, warnings = market.rules, study.plan["options"]["answers"], []
    try:
        account, connected = market.account(), True
    except NoKey as error:
        if needs_account:
            raise
        account, connected = Account("USD", 0, rules.usual_fee_rate), False
        warnings.append(f"assumed USD and a fee of {rules.usual_fee_rate:.1%}. {error}")
    size = task_size(study, market, terms, items)
    practice = check_uses.count("qualification")
    checks = checks_in_a_task(size, len(check_uses) - practice, terms.check_every or USUAL_EVERY)
    assumed = terms.seconds_per_item or assumed_seconds(study)
    overhead = practice + rules.reading_seconds / assumed
    work = (size + checks + overhead) * (measured or assumed)
    seconds = math.ceil(round(work, 3) / rules.time_step) * rules.time_step
    if not rules.knows_languages and terms.fluent_in:
        warnings.append(f"{rules.title} cannot choose people by language, only by country")
    reward = _reward(market, terms, account.currency, seconds, warnings)
    cost = reward + fee_on(reward, account.fee_rate)
    if connected or not rules.one_posting:
        cost = market.place_cost(reward, quota)
    tasks = math.ceil(items / size) * quota if batched else math.ceil(items * quota / size)
    return Quote(
        *(rules.title, account, connected, items, items * quota, size, checks, tasks),
        *(seconds, overhead, reward, cost, warnings),
    )


def task_size(study: Study, market: Marketplace, terms: Terms, items: int) -> int:
    limit = study.plan["options"]["per_annotator"] or items
    usual = math.ceil(_LONGEST_USUAL_TASK / assumed_seconds(study))
    return min(terms.items_per_task or min(market.rules.items_per_task, usual), items, limit)


def _reward(
    market: Marketplace, terms: Terms, currency: str, seconds: int, warnings: list[str]
) -> int:
    rules = market.rules
    if currency not in _USUAL_HOURLY:
        raise InputError(f"{rules.title} pays in {currency} here, and only USD and GBP are known.")
    wage = cents(terms.hourly) if terms.hourly else _USUAL_HOURLY[currency]
    reward = cents(terms.reward) if terms.reward else pay_for(seconds, wage)
    hourly = hourly_pay(reward, seconds) if terms.reward else wage
    if hourly < (lowest := rules.lowest_hourly.get(currency, 0)):
        raise InputError(
            f"{'reward' if terms.reward else 'hourly'}: {money(hourly, currency)} an hour is "
            f"below {rules.title}'s minimum of {money(lowest, currency)}"
        )
    if hourly < _LOW_HOURLY and not rules.lowest_hourly:
        warnings.append(f"{money(hourly, currency)} an hour is less than Prolific would allow")
    return reward
