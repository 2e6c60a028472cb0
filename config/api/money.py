"""Launching studies, and paying for them."""

from collections.abc import Callable
from typing import Annotated, Literal

from django.http import HttpRequest, HttpResponseBase
from pydantic import Field

from accounts.pages import one_in_project
from annotation import exclusions, lifecycle, review
from annotation.campaigns import amending, bonuses, decisions, launching, wages
from annotation.campaigns.books import paying_campaign
from annotation.campaigns.requests import request_sync
from annotation.campaigns.selectors import LEDGER_COLUMNS, ledger_table, reconciliation_of
from annotation.models import Assignment, Study
from config.api.app import api
from config.api.calls import (
    A_FILE,
    file_or_none,
    queued,
    table_reply,
)
from config.api.idempotency import Key, once
from config.api.shapes import (
    Body,
    Facts,
    File,
    JobFacts,
    Reply,
    StudyFacts,
    TableFormat,
)
from config.api.studies import Who
from config.api.things import facts_of
from tacomet.errors import InputError
from tacomet.money import Amount, as_decimal, cents
from tacomet.terms import Terms
from worker.services import send

_CONFIRM = Field(False, description="Needed wherever real money is spent.")


class Quoting(Body):
    channel: Literal["prolific", "mturk"] = "prolific"
    environment: Literal["practice", "sandbox", "live"] = "live"
    gold: File | None = None
    terms: Terms = Terms()


class Launch(Body):
    channel: Literal["link", "prolific", "mturk", "file"] = "link"
    environment: Literal["practice", "sandbox", "live"] | None = Field(
        None, description="By default practice on a marketplace. A link or files are always live."
    )
    gold: File | None = None
    terms: Terms = Terms()
    confirm: bool = _CONFIRM


class Rest(Body):
    cap: Amount | None = Field(None, description="For the pilot and the rest together.")
    confirm: bool = _CONFIRM


class Limits(Body):
    cap: Amount | None = None
    most_places: int | None = Field(None, ge=1, lt=2**31)


class Approval(Body):
    annotators: Annotated[list[str], Field(min_length=1, max_length=1000)] | Literal["all"]


class Rejection(Who):
    message: str = Field(description="Why, for the annotator, in 100 characters or more.")


class NewBonus(Who):
    amount: Amount
    reason: str
    confirm: bool = _CONFIRM


class Wage(Body):
    hourly: Amount


class TopUp(Wage):
    most_cost: Amount = Field(description="With fees. It is refused if it would cost more.")


class Settlement(Body):
    how: bonuses.Settlement


def _spend(
    request: HttpRequest, key: str, pk: int, action: Callable[[Study], Facts | None]
) -> Facts:
    study = one_in_project(Study, pk)
    return once(request, key, lambda: (action(study) or {}) | facts_of(study))


@api.post("/studies/{int:pk}/quote", response=Reply)
def quote(request: HttpRequest, pk: int, body: Quoting) -> Facts:
    """The time, the hourly pay and the full cost. Nothing is launched."""
    quoted = launching.propose(
        *(one_in_project(Study, pk), body.channel, body.terms),
        environment=body.environment,
        gold=file_or_none(body.gold),
        only_asking=True,
    ).quote
    assert quoted is not None
    return quoted.as_json() | {"warnings": quoted.warnings}


@api.post("/studies/{int:pk}/launch", response=StudyFacts)
def launch(request: HttpRequest, pk: int, body: Launch, key: Key) -> Facts:
    """Returns the study that was launched, which is a copy unless it is live."""
    study = one_in_project(Study, pk)
    environment = body.environment or ("live" if body.channel in ("link", "file") else "practice")

    def by_link() -> Facts:
        if environment != "live":
            raise InputError("environment: a link has none but live. Rehearse the study instead.")
        lifecycle.launch(study, body.terms, file_or_none(body.gold))
        return facts_of(study)

    def on_a_site() -> Facts:
        proposal = launching.propose(
            study, body.channel, body.terms, environment=environment, gold=file_or_none(body.gold)
        )
        launched = launching.launch(proposal, confirmed=body.confirm)
        if proposal.quote is None:
            return facts_of(launched)
        send(request_sync(launched, "now"))
        return facts_of(launched, proposal.quote.warnings) | {"quote": proposal.quote.as_json()}

    return once(request, key, by_link if body.channel == "link" else on_a_site)


@api.get("/studies/{int:pk}/continue", response=Reply)
def quote_the_rest(request: HttpRequest, pk: int) -> Facts:
    """After a pilot: what the rest would cost, at the pace that the pilot measured."""
    sequel = amending.propose_rest(one_in_project(Study, pk))
    return {"seconds_per_item": sequel.pace} | (sequel.quote.as_json() if sequel.quote else {})


@api.post("/studies/{int:pk}/continue", response=StudyFacts)
def launch_the_rest(request: HttpRequest, pk: int, body: Rest, key: Key) -> Facts:
    """After a pilot."""

    def act(study: Study) -> None:
        amending.launch_rest(amending.propose_rest(study), body.cap, confirmed=body.confirm)

    return _spend(request, key, pk, act)


@api.post("/studies/{int:pk}/amend", response=StudyFacts)
def amend(request: HttpRequest, pk: int, body: Limits, key: Key) -> Facts:
    """Change a launched study's limits."""
    return _spend(request, key, pk, lambda s: amending.change_cap(s, body.cap, body.most_places))


@api.post("/studies/{int:pk}/approve", response=StudyFacts)
def approve(request: HttpRequest, pk: int, body: Approval, key: Key) -> Facts:
    """Pay for some annotators' waiting tasks, or for all submitted ones."""

    def act(study: Study) -> Facts:
        names = [] if body.annotators == "all" else body.annotators
        chosen = [exclusions.annotator_named(study, name) for name in names]
        return {"chosen": decisions.approve(study, review.waiting_tasks(study, chosen))}

    return _spend(request, key, pk, act)


@api.post("/studies/{int:pk}/reject", response=StudyFacts)
def reject(request: HttpRequest, pk: int, body: Rejection, key: Key) -> Facts:
    """Refuse to pay for an annotator's waiting tasks. It needs a flag or missing answers."""

    def act(study: Study) -> Facts:
        tasks = review.waiting_tasks(study, [exclusions.annotator_named(study, body.annotator)])
        submitted = tasks.filter(state=Assignment.State.SUBMITTED)
        return {"chosen": decisions.reject(study, submitted, body.message)}

    return _spend(request, key, pk, act)


@api.post("/studies/{int:pk}/bonuses", response=StudyFacts)
def give_bonus(request: HttpRequest, pk: int, body: NewBonus, key: Key) -> Facts:
    """The same amount and reason are paid once, under any key."""

    def act(study: Study) -> Facts:
        if paying_campaign(study).environment == "live" and not body.confirm:
            raise InputError("confirm: this spends real money")
        who = exclusions.annotator_named(study, body.annotator)
        return {"new": bonuses.give(study, who, cents(body.amount), body.reason)}

    return _spend(request, key, pk, act)


@api.post("/studies/{int:pk}/bonuses/{int:bonus}/settle", response=StudyFacts)
def settle_bonus(request: HttpRequest, pk: int, bonus: int, body: Settlement, key: Key) -> Facts:
    """Say what became of a flagged bonus, after looking at the marketplace's own site."""
    return _spend(request, key, pk, lambda study: bonuses.settle(study, bonus, body.how))


def _top_up_facts(top_up: wages.TopUp) -> Facts:
    return {"topped_up": len(top_up.amounts), "cost": str(as_decimal(top_up.cost))}


@api.post("/studies/{int:pk}/top-up/quote", response=Reply)
def quote_top_up(request: HttpRequest, pk: int, body: Wage) -> Facts:
    """What bringing every finished task up to a wage would cost."""
    return _top_up_facts(wages.plan_top_up(one_in_project(Study, pk), cents(body.hourly)))


@api.post("/studies/{int:pk}/top-up", response=StudyFacts)
def top_up(request: HttpRequest, pk: int, body: TopUp, key: Key) -> Facts:
    """Bring every finished task up to a wage, by bonuses."""
    wage, most = cents(body.hourly), cents(body.most_cost)
    return _spend(request, key, pk, lambda s: _top_up_facts(wages.top_up(s, wage, most_cost=most)))


@api.post("/studies/{int:pk}/sync", response=JobFacts)
def sync(
    request: HttpRequest, pk: int, kind: Literal["now", "thorough", "reconcile"] = "now"
) -> Facts:
    """Carry out what has been decided now, as the server does by itself every half minute."""
    return queued(request_sync(paying_campaign(one_in_project(Study, pk)).study, kind))


@api.get("/studies/{int:pk}/reconciliation", response=Reply)
def reconciliation(request: HttpRequest, pk: int) -> Facts:
    """Our ledger beside the marketplace's record, as of the last sync of the kind `reconcile`."""
    return reconciliation_of(paying_campaign(one_in_project(Study, pk)))


@api.get("/studies/{int:pk}/ledger", **A_FILE)
def export_ledger(
    request: HttpRequest, pk: int, format: TableFormat = "jsonl", platform_ids: bool = False
) -> HttpResponseBase:
    """Every promise and payment, streamed."""
    campaign = paying_campaign(one_in_project(Study, pk))
    rows = ledger_table(campaign, platform_ids=platform_ids)
    return table_reply(f"{campaign.study} ledger", format, LEDGER_COLUMNS, rows)
