"""Prices for a study that does not exist yet, from the code that quotes one that does."""

from collections import defaultdict
from copy import copy
from decimal import Decimal
from statistics import fmean, median
from typing import cast

from annotation.campaigns.books import campaign_of
from annotation.campaigns.quoting import Quote, quote
from annotation.campaigns.tariff import USUAL_CHECKS, Tariff
from annotation.campaigns.wages import measured_pace
from annotation.channels import DEFAULT_MARKETPLACE
from annotation.channels.marketplace import Marketplace
from annotation.models import Answer, Campaign, Item, Study
from annotation.wording import study_words
from tacomet.errors import InputError
from tacomet.money import as_decimal, money
from tacomet.options import StudyOptions
from tacomet.planning.options import PlanOptions
from tacomet.planning.plans import Prices
from tacomet.planning.population import CORRELATIONS, FigureName
from tacomet.terms import Terms

_SECONDS_WITH_NO_PRESET = {"mean": 15.0, "preference": 25.0}  # assumed
_A_BREAK = 10  # times the median answer's time
_MANY_ITEMS = 10_000


def prices_for(options: PlanOptions, figure: FigureName, pilot: Study | None) -> Prices:
    """On the terms of a stored pilot's campaign, where the options leave them open."""
    campaign = campaign_of(pilot) if pilot else None
    if campaign and not (campaign.pays and options.channel in (None, campaign.channel)):
        campaign = None
    tariff = _tariff(options, campaign)
    study = pilot or _stand_in(figure)
    pace = None if options.seconds_per_item or not pilot else _pace(pilot)
    seconds = options.seconds_per_item or (None if pilot else _SECONDS_WITH_NO_PRESET.get(figure))
    terms = _terms(options, campaign, tariff.account().currency, seconds)
    uses = _check_uses(pilot) if pilot else USUAL_CHECKS

    def quoted(items: int, answers: int) -> Quote:
        planned = copy(study)
        changes = {"answers": answers, "per_annotator": options.per_annotator}
        planned.plan = study.plan | {"options": study.plan["options"] | changes}
        return quote(
            *(planned, cast(Marketplace, tariff), terms),
            items=items,
            check_uses=uses,
            batched=bool(campaign and campaign.batched),
            measured=pace,
        )

    usual = quoted(_MANY_ITEMS, 1)
    currency = usual.account.currency
    timed = f"the pilot's {pace:.1f} seconds an item" if pace else "an assumed pace"
    description = (
        f"Costs are for {usual.marketplace}, with fees of {usual.account.fee_rate:.1%} and no "
        f"replacements: {money(usual.reward, currency)} for a task of {usual.size} items, which "
        f"takes {usual.seconds / 60:.1f} minutes at {timed}."
    )
    return Prices(
        currency,
        lambda items, answers: as_decimal(quoted(items, answers).total),
        description,
        task_size=usual.size if tariff.rules.one_posting else None,
    )


def _tariff(options: PlanOptions, campaign: Campaign | None) -> Tariff:
    channel = options.channel or (campaign.channel if campaign else DEFAULT_MARKETPLACE)
    currency = options.currency or (campaign.currency if campaign else "USD")
    known = campaign.fee_rate if campaign else None
    tariff = Tariff(channel, currency, known if options.fee is None else Decimal(str(options.fee)))
    if not tariff.rules.one_posting and options.fee is not None:
        raise InputError(f"fee: {tariff.rules.title} has the same fees for everyone")
    if not tariff.rules.one_posting and currency != "USD":
        raise InputError(f"currency: {tariff.rules.title} pays in USD")
    return tariff


def _terms(
    options: PlanOptions, campaign: Campaign | None, currency: str, seconds: float | None
) -> Terms:
    earlier, wage = (campaign.terms if campaign else Terms()), None
    if campaign and campaign.currency == currency:  # a reward given outright was for its own task
        wage = earlier.hourly or (
            earlier.reward and round(earlier.reward * 3600 / campaign.seconds, 2)
        )
    return Terms.checked(
        {
            "hourly": options.hourly or wage,
            "items_per_task": options.items_per_task or earlier.items_per_task,
            "seconds_per_item": seconds or earlier.seconds_per_item,
            "check_every": earlier.check_every,
        }
    )


def _stand_in(figure: FigureName) -> Study:
    """It is never saved."""
    task, options = "interval" if figure in CORRELATIONS else "validity", StudyOptions()
    plan = {"options": options.model_dump(), "words": study_words("en", task, options)}
    return Study(task=task, language="en", plan=plan, lineage={})


def _check_uses(pilot: Study) -> list[str]:
    roles = (Item.Role.GOLD, Item.Role.ATTENTION, Item.Role.QUALIFICATION)
    uses = list(pilot.items.filter(role__in=roles).values_list("role", flat=True))
    return uses if uses or pilot.on_marketplace else USUAL_CHECKS


def _pace(pilot: Study) -> float | None:
    """Simulated annotators' times say nothing of people's."""
    if pilot.simulated or pilot.channel == "file":
        return None
    if pilot.on_marketplace:
        return measured_pace(pilot)
    given = pilot.answers.filter(state=Answer.State.COUNTED)
    times = [
        (annotator, (end - start).total_seconds())
        for annotator, start, end in given.values_list("annotator", "shown_at", "answered_at")
    ]
    if not times:
        return None
    longest, by_annotator = _A_BREAK * median(seconds for _, seconds in times), defaultdict(list)
    for annotator, seconds in times:
        by_annotator[annotator].append(min(seconds, longest))
    return max(median(map(fmean, by_annotator.values())), 1.0)
