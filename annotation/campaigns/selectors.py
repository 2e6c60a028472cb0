"""Reading a campaign: its money, its open tasks, and what needs the researcher."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import Count, QuerySet, Sum

from annotation.annotators import names_on_platforms
from annotation.campaigns.wages import real_hourly
from annotation.models import Assignment, Bonus, Campaign, Item, Posting, Study
from tacomet.errors import counted
from tacomet.money import as_decimal
from tacomet.tables import Cell

State = Assignment.State
LEDGER_COLUMNS = (
    *("entry", "at", "kind", "annotator", "task", "promised", "paid", "fee", "currency"),
    "environment",
)


def describe_campaign(campaign: Campaign) -> dict[str, Any]:
    study = campaign.study
    tasks = study.assignments.order_by()
    states = Counter(dict(tasks.values_list("state").annotate(Count("id"))))
    unfinished = campaign.postings.filter(settled=False, over=False, waiting__gt=0)
    # One whose change is under way may be open, so it is counted as such.
    on_offer = unfinished.filter(remote_state__in=["", Posting.State.OPEN]).aggregate(
        postings=Count("id"), places=Sum("waiting", default=0)
    )
    pause = study.events.filter(kind="paused").first()
    hourly = real_hourly(study) if campaign.pays else None
    amounts = {name: getattr(campaign, name) for name in ("cap", "promised", "paid", "left")}
    facts = {
        "channel": campaign.channel,
        "environment": campaign.environment,
        "pilot": study.items.filter(role=Item.Role.LATER).exists(),
        "open_postings": on_offer["postings"],
        "open_places": on_offer["places"],
        "tasks": {state: states[state] for state in State.values},
        "to_review": to_review(campaign).count(),
        "unconfirmed_tasks": tasks.filter(Assignment.UNCONFIRMED).count(),
        "flagged_bonuses": campaign.bonuses.filter(state=Bonus.State.FLAGGED).count(),
        "held_items": study.items.filter(role=Item.Role.HELD).count(),
        "paused": pause.text if pause and study.state == Study.State.PAUSED else None,
        "problems": campaign.problems,
        "shortfall": campaign.shortfall or None,
    }
    if not campaign.pays:
        return facts
    return facts | {
        "currency": campaign.currency,
        "hourly": None if hourly is None else str(as_decimal(hourly)),
        "synced_at": campaign.synced_at and campaign.synced_at.isoformat(timespec="seconds"),
        **{name: str(as_decimal(amount)) for name, amount in amounts.items()},
    }


def to_review(campaign: Campaign) -> QuerySet[Assignment]:
    waiting = campaign.study.assignments.filter(state=State.SUBMITTED, screened=True, decision="")
    return waiting if campaign.pays else waiting.none()


def needs_attention(facts: dict[str, Any]) -> list[str]:
    lines = [*facts["problems"], *filter(None, [facts["shortfall"]])]
    if facts["to_review"]:
        lines.append(f"Waiting for your review: {counted(facts['to_review'], 'task')}.")
    if facts["held_items"]:
        lines.append(f"Reported items to withdraw or keep: {facts['held_items']:,}.")
    if facts["paused"]:
        lines.append(f"Paused: {facts['paused']}")
    if facts["flagged_bonuses"]:
        lines.append(f"Flagged bonuses to settle: {facts['flagged_bonuses']:,}.")
    return lines


def reconciliation_of(campaign: Campaign) -> dict[str, list[dict[str, str]]]:
    """As of the latest one. Empty before the first."""
    return {
        part: [
            line | {side: str(as_decimal(line[side])) for side in ("ours", "theirs")}
            for line in campaign.reconciliation.get(part, ())
        ]
        for part in ("totals", "differences")
    }


def ledger_table(campaign: Campaign, *, platform_ids: bool = False) -> Iterator[tuple[Cell, ...]]:
    study = campaign.study
    names = names_on_platforms(study, study.annotators.all()) if platform_ids else {}
    return _ledger_rows(campaign, names)


def _ledger_rows(campaign: Campaign, names: dict[str, str]) -> Iterator[tuple[Cell, ...]]:
    rows = campaign.ledger.values_list(
        *("id", "at", "kind", "assignment__annotator__pseudonym", "assignment"),
        *("promised", "amount", "fee"),
    )
    for pk, at, kind, who, task, *amounts in rows.iterator(10_000):
        # As text, which no format can turn into a float.
        exact = (str(as_decimal(amount)) for amount in amounts)
        when = at.isoformat(timespec="seconds")
        yield (
            pk,
            when,
            kind,
            names.get(who, who),
            task,
            *exact,
            campaign.currency,
            campaign.environment,
        )
