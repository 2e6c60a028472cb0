"""Gathering the record of how a study was run, in a fixed number of queries."""

from collections import Counter
from typing import Any

from django.db.models import Count, F, Max, Min, Q, Sum

from annotation import checks
from annotation.adaptive import form_of
from annotation.campaigns.books import campaign_of
from annotation.campaigns.wages import real_hourly
from annotation.channels import marketplace_named
from annotation.declarations import declared_of
from annotation.departures import Log
from annotation.models import (
    Annotator,
    Answer,
    Assignment,
    Bonus,
    Campaign,
    Item,
    LedgerEntry,
    Study,
)
from annotation.questions import asked_in_words, instructions_in_words
from annotation.reuse import reuse_facts, sources_of
from annotation.wording import interface_words
from tacomet.paper.record import Checks, Counts, Pay, Rate, Record, Recruitment, Wording

Role = Item.Role

_NOT_ASKED = (Role.WITHDRAWN, Role.CARRIED)
_SITES = {
    "prolific": "Prolific",
    "mturk": "Amazon Mechanical Turk",
    "yahoo": "Yahoo! Crowdsourcing",
}
_RULE = (
    "failed two or more checks, and at least half of theirs, or who showed two signs of "
    "carelessness (failing half of their checks, implausible speed, near-constant answers, "
    "or skipping most items)"
)


def record_of(study: Study) -> dict[str, Any]:
    """As JSON, with the records of the studies whose answers it carries."""
    earlier = {source.name: _record(source, {}) for source in sources_of(study)}
    return _record(study, earlier).model_dump(mode="json")


def _record(study: Study, earlier: dict[str, Record]) -> Record:
    campaign = campaign_of(study)
    roles = study.items.order_by().values_list("role")
    tallies = roles.annotate(Count("id"), short=Count("id", filter=Q(counted__lt=F("quota"))))
    items = Counter({role: number for role, number, _ in tallies})
    items_short = sum(short for role, _, short in tallies if role not in _NOT_ASKED)
    answers = study.answers.exclude(state=Answer.State.WITHDRAWN).aggregate(
        first=Min("answered_at"),
        last=Max("answered_at"),
        counting=Count("id", filter=Q(state=Answer.State.COUNTED)),
    )
    checks_given = study.answers.filter(item__role__in=[Role.GOLD, Role.ATTENTION]).count()
    log = Log(study, items_short)
    fates = Counter(
        _fate(stage, log.excluded_by.get(pseudonym))
        for pseudonym, stage in study.annotators.values_list("pseudonym", "stage")
    )
    reuse = reuse_facts(study)
    environment = campaign.environment if campaign else "rehearsal"
    return Record(
        simulation=environment if study.simulated else None,
        frozen_on=study.launched_at and study.launched_at.date(),
        closed_on=log.closed_on,
        wording=_wording(study, campaign),
        recruitment=Recruitment(
            first_answer=answers["first"] and answers["first"].date(),
            last_answer=answers["last"] and answers["last"].date(),
            **_recruitment(study, campaign),
        ),
        pay=_pay(study, campaign) if campaign and campaign.pays else None,
        checks=_checks(study, campaign, items, checks_given),
        counts=Counts(
            items=study.item_count,
            items_short=items_short,
            items_withdrawn=items[Role.WITHDRAWN],
            answers_each=study.plan["options"]["answers"],
            answers=answers["counting"],
            rejected_tasks=log.rejected_tasks,
            annotators=fates.total(),
            withdrew=fates[Annotator.Stage.WITHDRAWN],
            excluded_by_rule=fates["rule"],
            excluded_by_researcher=fates["researcher"],
            unqualified=fates[Annotator.Stage.UNQUALIFIED],
        ),
        departures=list(log.departures()),
        declared=declared_of(study),
        plan=_plan(study, campaign),
        lineage=study.lineage,
        adaptive=form_of(study),
        items_asked_again=reuse.get("overlap_items", 0),
        returning_annotators=reuse.get("returning_annotators"),
        earlier=earlier,
    )


def _fate(stage: str, excluded_by: str | None) -> str:
    left_early = stage in (Annotator.Stage.UNQUALIFIED, Annotator.Stage.WITHDRAWN)
    return stage if left_early else excluded_by or stage


def _wording(study: Study, campaign: Campaign | None) -> Wording:
    consent = [study.plan["words"]["consent"]]
    if campaign:
        consent.append(interface_words(study.language)["paid_consent"])
    return Wording(
        language=study.get_language_display(),
        instructions=instructions_in_words(study),
        questions=asked_in_words(study),
        consent="\n\n".join(consent),
        agreed_by=_agreed_by(study, campaign),
    )


def _agreed_by(study: Study, campaign: Campaign | None) -> str | None:
    if campaign is None:
        return "button" if study.channel else None
    if campaign.pays:
        return "box" if campaign.batched else "button"
    return None if _is_rows_only(campaign) else "exported"


def _is_rows_only(campaign: Campaign | None) -> bool:
    """Yahoo shows our rows on a page of its own."""
    return campaign is not None and not campaign.pays and campaign.terms.layout == "yahoo"


def _recruitment(study: Study, campaign: Campaign | None) -> dict[str, Any]:
    if campaign is None:
        limit = study.plan["options"]["per_annotator"]
        return {"channel": study.channel or None, "most_items_each": limit}
    limit = campaign.per_annotator if campaign.enforces_share else None
    if not campaign.pays:
        return {"channel": "file", "site": _SITES[campaign.terms.layout], "most_items_each": limit}
    import pycountry  # deferred: slow to import

    wanted, rules = campaign.eligibility, marketplace_named(campaign.channel).rules
    countries = (pycountry.countries.lookup(code) for code in wanted["countries"])
    return {
        "channel": "marketplace",
        "site": _SITES[campaign.channel],
        "countries": [getattr(each, "common_name", None) or each.name for each in countries],
        "fluent_in": wanted["language"] if rules.knows_languages else None,
        "approval_rate": 0 if campaign.environment == "sandbox" else wanted["approval_rate"],
        "most_items_each": limit,
    }


def _pay(study: Study, campaign: Campaign) -> Pay:
    tasks = study.assignments.order_by()
    states = Counter(dict(tasks.values_list("state").annotate(Count("id"))))
    offers = campaign.postings.filter(assignments__state__in=Assignment.CONFIRMED).order_by()
    taken = offers.values_list("reward", "size", "seconds").annotate(since=Min("id"))
    rates = [rate[:3] for rate in taken.order_by("since")]
    paid = Counter(dict(campaign.ledger.order_by().values_list("kind").annotate(Sum("amount"))))
    owed = campaign.bonuses.filter(state__in=Bonus.PENDING).aggregate(sum=Sum("amount", default=0))
    return Pay(
        currency=campaign.currency,
        rates=[
            Rate(reward=reward, items=size, expected_seconds=seconds)
            for reward, size, seconds in rates
            or [(campaign.reward, campaign.size, campaign.seconds)]
        ],
        hourly=real_hourly(study),
        rewards=paid[LedgerEntry.Kind.REWARD],
        bonuses=paid[LedgerEntry.Kind.BONUS],
        bonuses_owed=owed["sum"],
        fees=campaign.paid - paid.total(),
        approved_tasks=states[Assignment.State.APPROVED],
        undecided_tasks=states[Assignment.State.SUBMITTED],
    )


def _checks(study: Study, campaign: Campaign | None, items: Counter[str], given: int) -> Checks:
    planned = checks.planned(study)
    # On a link the rule is applied after each check, so with no checks it never is.
    has_rule = planned["exclude"] and (campaign or planned["mixed"])
    return Checks(
        gold=items[Role.GOLD],
        attention=items[Role.ATTENTION],
        qualification=items[Role.QUALIFICATION],
        screened=bool(items[Role.QUALIFICATION]) and not (campaign and campaign.batched),
        dealt_by_site=_is_rows_only(campaign),
        given=given,
        rule=_RULE if has_rule else None,
    )


def _plan(study: Study, campaign: Campaign | None) -> dict[str, Any]:
    """Without the contact, which would give away the authors of an anonymous submission."""
    options = {name: value for name, value in study.plan["options"].items() if name != "contact"}
    return {**study.plan, "options": options, "terms": campaign.given if campaign else {}}
