"""A quote for a study that reuses answers or stops early. Its totals are the most it can cost."""

import math
from dataclasses import dataclass
from typing import Any

from annotation.adaptive import first_quota
from annotation.campaigns.quoting import Quote, quote
from annotation.channels.marketplace import Marketplace
from annotation.models import Item, Study
from tacomet.errors import counted
from tacomet.money import as_decimal, money
from tacomet.terms import Terms


@dataclass(frozen=True)
class SavingQuote(Quote):
    fewest_tasks: int | None = None  # under adaptive collection
    carried_items: int = 0
    tasks_saved: int = 0  # by carrying those

    def lines(self) -> list[tuple[str, str]]:
        lines, currency = super().lines(), self.account.currency
        if self.fewest_tasks is not None:
            least = money(self.fewest_tasks * self.cost, currency)
            text = f"{least}, if every item settles at once. The figures above are the most."
            lines.append(("Least cost", text))
        if self.carried_items:
            saved = money(self.tasks_saved * self.cost, currency)
            lines.append(("Saved by reuse", f"{saved}, on {counted(self.carried_items, 'item')}"))
        return lines

    def as_json(self) -> dict[str, Any]:
        tasks = {"least_cost": self.fewest_tasks, "saved_by_reuse": self.tasks_saved}
        amounts = {name: str(as_decimal(n * self.cost)) for name, n in tasks.items() if n}
        return super().as_json() | amounts


def quote_with_savings(
    study: Study, market: Marketplace, terms: Terms, *, batched: bool, **how: Any
) -> Quote:
    plain = quote(study, market, terms, batched=batched, **how)
    fewest, most = first_quota(study), study.plan["options"]["answers"]

    def tasks_for(items: int, answers: int) -> int:
        size = plain.size
        return math.ceil(items / size) * answers if batched else math.ceil(items * answers / size)

    carried = 0
    if study.reuses_id and not terms.pilot:
        carried = study.items.exclude(role=Item.Role.WITHDRAWN).filter(quota__gt=0).count()
        carried = max(carried - plain.items, 0)
    later_rounds = most - fewest  # each may end in a short task, which costs as much as a full one
    short_tasks = later_rounds
    if batched:  # with n answers to go, a round may make n short HITs, each growing to n places
        short_tasks = min(sum(n * n for n in range(later_rounds + 1)), plain.items * later_rounds)
    return SavingQuote(
        **vars(plain) | {"tasks": plain.tasks + short_tasks},
        fewest_tasks=tasks_for(plain.items, fewest) if later_rounds else None,
        carried_items=carried,
        tasks_saved=tasks_for(plain.items + carried, most) - plain.tasks,
    )
