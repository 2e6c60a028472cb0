"""A study's methods paragraph, and its departures from the plan, as plain text."""

from collections.abc import Sequence

from tacomet.errors import counted
from tacomet.judgements import Judgements
from tacomet.paper.account import Account
from tacomet.paper.phrases import day, missing


def methods_paragraph(study: Judgements, agreement: Sequence[str]) -> str:
    """`agreement` is clauses such as "Krippendorff's alpha for validity was .41"."""
    account = Account(study)
    return account.stamped(
        account.material(),
        account.questions(),
        account.recruitment(),
        account.declared("demographics"),
        account.consent(),
        account.pay(),
        account.checks(),
        account.exclusions(),
        account.answers(),
        account.progress(),
        account.agreement(agreement),
        _plan(account),
        account.declared("ethics", "ethics review"),
    )


def departures(study: Judgements) -> list[str]:
    """In the order in which they happened. An empty list says that there were none."""
    account = Account(study)
    if account.record is None:
        return [missing("the plan of this study, and any departures from it")]
    return [account.stamped(f"{day(each.on)}: {each.text}") for each in account.record.departures]


def _plan(account: Account) -> str:
    record = account.record
    if record is None or record.frozen_on is None:
        return ""
    frozen = f"The plan was frozen at launch, on {day(record.frozen_on)}"
    if not record.departures:
        return f"{frozen}, and no departure from it was recorded."
    return f"{frozen}; we list {counted(len(record.departures), 'departure')} from it separately."
