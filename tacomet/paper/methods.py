"""A study's methods paragraph, and its departures from the plan, as plain text."""

from collections.abc import Sequence

from tacomet.errors import counted
from tacomet.judgements import Judgements
from tacomet.paper.account import Account
from tacomet.paper.phrases import day, in_quotes, missing
from tacomet.paper.record import Record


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
        account.stopping(),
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
    return list(map(account.stamped, _departures(account.record)))


def _departures(record: Record) -> list[str]:
    """An earlier study's come first, since they shaped the answers that are carried over."""
    studies = {f", in {in_quotes(name)}": earlier for name, earlier in record.earlier.items()}
    return [
        f"{day(each.on) if each.on else 'Undated'}{where}: {each.text}"
        for where, study in (studies | {"": record}).items()
        for each in study.departures
    ]


def _plan(account: Account) -> str:
    record = account.record
    if record is None or record.frozen_on is None:
        return ""
    frozen = f"The plan was frozen at launch, on {day(record.frozen_on)}"
    if not (listed := _departures(record)):
        return f"{frozen}, and no departure from it was recorded."
    return f"{frozen}; we list {counted(len(listed), 'departure')} from it separately."
