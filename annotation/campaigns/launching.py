"""Launching a study on a marketplace or through files, and amending its terms afterwards."""

import math
import secrets
from dataclasses import asdict, dataclass, replace
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.utils.crypto import salted_hmac

from accounts import stored
from accounts.access import audit
from annotation import carrying, checks, lifecycle
from annotation.building import copy_of
from annotation.campaigns import clock, places, yahoo_rows
from annotation.campaigns.books import check_may_pay
from annotation.campaigns.eligibility import eligibility_of, studies_to_exclude
from annotation.campaigns.offers import MARK_LENGTH, offers
from annotation.campaigns.page_size import largest_page
from annotation.campaigns.quoting import Quote, task_size
from annotation.campaigns.restored import last_restore
from annotation.campaigns.saving_quotes import quote_with_savings
from annotation.channels import endpoint_for, marketplace_named, mturk_xml
from annotation.channels.marketplace import Marketplace, is_loopback
from annotation.models import Campaign, Item, Study
from annotation.self_contained import BATCH_HAND_OFF
from tacomet.errors import InputError
from tacomet.gold import Check
from tacomet.money import cents, money
from tacomet.tables import TableFile
from tacomet.tasks import PRESETS
from tacomet.terms import USUAL_SHARE, Terms

_FILE_SIZES = {"mturk": 10, "yahoo": 1}


@dataclass(frozen=True)
class Proposal:
    """Everything that a launch would do. Making one stores nothing and spends nothing."""

    study: Study
    campaign: Campaign
    checks: list[Check]
    excluded: list[Campaign]
    quote: Quote | None  # files are paid for elsewhere


def propose(
    study: Study,
    channel: str,
    terms: Terms,
    *,
    environment: str = "live",
    gold: TableFile | None = None,
    only_asking: bool = False,
) -> Proposal:
    if study.simulated:
        raise InputError(f"{study.name} is itself a rehearsal, of {study.original.name}.")
    if environment == "live" and not only_asking:
        lifecycle.check_launchable(study, channel)
        carrying.check_channel(study, channel, terms)
    every = carrying.items_to_buy(study)
    items = min(terms.pilot or every, every)
    campaign = Campaign(
        study=study,
        key=_key_for(study, channel, environment),
        channel=channel,
        environment=environment,
        given=terms.model_dump(mode="json", exclude_defaults=True),
        eligibility=asdict(eligibility_of(study, terms)),
    )
    by_the_row = channel == "file" and terms.layout == "yahoo"
    chosen = checks.checks_for(study, terms, gold, paid=not by_the_row)
    excluded = studies_to_exclude(study, terms)
    for other in excluded if environment == "live" else ():
        if other.site != campaign.site:
            raise InputError(
                f"exclude_studies: {other.study} was on {other.site}, whose ids mean nothing here"
            )
    if channel == "file":
        _for_files(campaign, terms, items, chosen)
        return Proposal(study, campaign, chosen, excluded, None)

    endpoint = endpoint_for(channel, environment)
    market = marketplace_named(channel)(environment, endpoint, campaign.key, {})
    campaign.endpoint = "" if environment == "practice" else endpoint  # its port may change
    campaign.batched = _is_batched(market, terms, must_work=not only_asking)
    uses = [check.use for check in chosen]
    quoted = quote_with_savings(
        *(study, market, terms),
        items=items,
        check_uses=uses,
        batched=campaign.batched,
        needs_account=not only_asking,
    )
    if objection := carrying.objection_to(study, channel, terms):
        quoted.warnings.append(f"this could not go live. {objection}")
    campaign.setup = market.setup
    campaign.currency, _, campaign.fee_rate = quoted.account
    campaign.cap = cents(terms.cap) if terms.cap else 2 * quoted.suggested_cap
    campaign.most_places = terms.most_places or 2 * quoted.tasks
    set_task(campaign, quoted)
    if quoted.connected:
        offer = next(offers(campaign, market, [places.new_posting(campaign, 0, [], places=1)]))
        if campaign.batched:
            size = task_size(study, market, terms, every)  # tasks may grow after a pilot
            page = largest_page(campaign, size, chosen, market.hand_off("").url)
            shown = size + checks.checks_in_a_task(size, len(chosen), terms.check_every or 1)
            offer = replace(offer, html=page, items=["0" * MARK_LENGTH] * shown)
        market.check(offer)
    return Proposal(study, campaign, chosen, excluded, quoted)


def _key_for(study: Study, channel: str, environment: str) -> str:
    """A study that is launched again after a restore must find what it bought the first time."""
    if environment != "live":
        return "t" + secrets.token_hex(5)
    digest = salted_hmac("campaign", f"{study.invite_token} {channel}", algorithm="sha256")
    return "t" + digest.hexdigest()[:10]


def set_task(campaign: Campaign, quoted: Quote) -> None:
    study = campaign.study
    campaign.size, campaign.seconds = quoted.size, quoted.seconds
    campaign.overhead = quoted.overhead
    campaign.reward, campaign.cost = quoted.reward, quoted.cost
    items = carrying.items_to_buy(study)
    share = max(math.ceil(round((campaign.terms.share or USUAL_SHARE) * items, 6)), quoted.size)
    campaign.per_annotator = study.plan["options"]["per_annotator"] or share


def _for_files(campaign: Campaign, terms: Terms, items: int, chosen: list[Check]) -> None:
    if campaign.environment != "live":
        raise InputError(f"Files have no {campaign.environment} mode. To try one, just export it.")
    if terms.cap or terms.hourly or terms.reward:
        raise InputError("With files, you set the pay on the site, so no cap can hold here.")
    if terms.layout == "yahoo" and terms.items_per_task:
        raise InputError("items_per_task: Yahoo groups the rows itself, so set that on its site")
    study = campaign.study
    campaign.batched, campaign.fee_rate = True, Decimal(0)
    campaign.size = min(terms.items_per_task or _FILE_SIZES[terms.layout], items)
    campaign.cap = campaign.seconds = campaign.reward = campaign.cost = 0
    campaign.most_places = 2**31 - 1
    limit = study.plan["options"]["per_annotator"]
    campaign.per_annotator = limit or math.ceil((terms.share or 1) * carrying.items_to_buy(study))
    if terms.layout == "yahoo":
        yahoo_rows.check_fits(study, chosen)
    else:
        page = largest_page(campaign, campaign.size, chosen, BATCH_HAND_OFF)
        # A batch file's cells spell their line breaks out.
        mturk_xml.check_size(mturk_xml.html_question(page.replace("\n", "&#10;")))


def _is_batched(market: Marketplace, terms: Terms, *, must_work: bool) -> bool:
    public = settings.PUBLIC_URL
    reachable = is_loopback(market.endpoint) or (
        public.startswith("https://") and not is_loopback(public)
    )
    if terms.page == "self-contained" and not market.rules.self_contained:
        raise InputError(f"page: {market.rules.title} needs a hosted one")
    if terms.page == "self-contained" or (
        market.rules.self_contained and not terms.page and not reachable
    ):
        return True
    if must_work and not reachable:
        raise InputError(
            f"Annotators from {market.rules.title} could not reach {public}. Set "
            "TACOMET_PUBLIC_URL to the server's public https address, or try practice mode."
        )
    return False


def check_affordable(campaign: Campaign, quoted: Quote) -> None:
    def sum_of(amount: int) -> str:
        return money(amount, campaign.currency)

    if quoted.total > campaign.left:
        used = f", and {sum_of(campaign.cap - campaign.left)} is used" * (
            campaign.left != campaign.cap
        )
        raise InputError(
            f"cap: the tasks cost {sum_of(quoted.total)}{used}, which a cap of "
            f"{sum_of(campaign.cap)} does not cover"
        )
    if quoted.total > quoted.account.balance:
        raise InputError(
            f"The tasks cost {sum_of(quoted.total)}, and your balance on {quoted.marketplace} "
            f"is {sum_of(quoted.account.balance)}. Add funds first."
        )


def check_ready(proposal: Proposal) -> None:
    campaign, quoted = proposal.campaign, proposal.quote
    check_may_pay(campaign)
    if quoted is None:
        return
    if campaign.environment == "live" and not campaign.terms.cap:
        suggestion = money(quoted.suggested_cap, campaign.currency)
        raise InputError(f"cap: a live study needs one; {suggestion} would do")
    if campaign.most_places < quoted.tasks:
        raise InputError(f"most_places: the study needs at least {quoted.tasks:,}")
    check_affordable(campaign, quoted)


def launch(proposal: Proposal, *, confirmed: bool = False) -> Study:
    """Returns the study that was launched: a copy, unless it is live. The next sync publishes."""
    study, campaign = proposal.study, proposal.campaign
    check_ready(proposal)
    if campaign.pays and campaign.environment == "live" and not confirmed:
        raise InputError("Going live spends real money, so it must be confirmed.")
    if campaign.environment != "live":
        study = copy_of(study, campaign.environment)
    with transaction.atomic():
        if study.simulated:
            stored.publish(study)
        else:
            stored.lock_names(study.project)  # two studies launched at once must find each other
        lifecycle.open_on(study, campaign.channel, proposal.checks, campaign.terms)
        if pilot := campaign.terms.pilot:
            asked = study.items.filter(role=Item.Role.ASKED)
            for first_after in asked.values_list("number", flat=True)[pilot : pilot + 1]:
                asked.filter(number__gte=first_after).update(role=Item.Role.LATER)
        campaign.study = study
        campaign.next_sync_at = clock.now() if campaign.pays else None
        campaign.restored_at = last_restore(study) if campaign.pays else None
        campaign.save(force_insert=True)
        _keep_apart(campaign, proposal.excluded)
        if proposal.quote:
            summary = "; ".join(f"{name}: {text}" for name, text in proposal.quote.lines()[:8])
            cap = money(campaign.cap, campaign.currency)
            study.events.create(kind="launch", text=f"{summary}; Cap: {cap}")
            audit("money.cap_set", study, f"{cap}, {campaign.environment}.")
    return study


def _keep_apart(campaign: Campaign, excluded: list[Campaign]) -> None:
    """Studies that ask other questions of the same item keep each other's people out."""
    study = campaign.study
    hashes = study.items.filter(quota__gt=0).values("content_hash")
    others = Campaign.objects.filter(study__project=study.project).select_related("study")
    for other in others:
        if (
            other.site == campaign.site
            and _asked_in(other.study) != _asked_in(study)
            and other.study.items.filter(content_hash__in=hashes).exists()
        ):
            other.apart_from.add(campaign)
            campaign.apart_from.add(other)
    campaign.apart_from.add(*(other for other in excluded if other.site == campaign.site))


def _asked_in(study: Study) -> object:
    """A preset is one task, however its wording has changed between releases."""
    return study.task if study.task in PRESETS else study.plan["words"]["questions"]
