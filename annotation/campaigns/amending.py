"""Dated changes to a launched campaign: its cap, and going on from a pilot."""

from dataclasses import dataclass
from decimal import Decimal

from accounts.access import audit
from annotation.campaigns import places
from annotation.campaigns.books import campaign_of, check_may_pay, open_books, paying_campaign
from annotation.campaigns.launching import check_affordable, set_task
from annotation.campaigns.quoting import Quote
from annotation.campaigns.saving_quotes import quote_with_savings
from annotation.campaigns.wages import measured_pace
from annotation.channels import connect
from annotation.models import Item, Study
from tacomet.errors import InputError
from tacomet.money import cents, money


def change_cap(study: Study, cap: Decimal | None, most_places: int | None = None) -> None:
    check_may_pay(paying_campaign(study))
    with open_books(study) as books:
        campaign = books.campaign
        if cap:
            was, now, used = (
                money(amount, campaign.currency)
                for amount in (campaign.cap, cents(cap), campaign.cap - campaign.left)
            )
            if cents(cap) < campaign.promised + campaign.paid:
                raise InputError(f"{used} is paid or promised already, so the cap cannot be less.")
            campaign.cap = cents(cap)
            study.events.create(kind="amendment", text=f"The cap went from {was} to {now}.")
            audit("money.cap_set", study, f"From {was} to {now}.")
        if most_places:
            change = f"from {campaign.most_places:,} to {most_places:,}"
            study.events.create(kind="amendment", text=f"The most tasks to buy went {change}.")
            audit("money.most_places_set", study, f"It went {change}.")
            campaign.most_places = most_places
        campaign.save(update_fields=["cap", "most_places"])
        books.wake()


@dataclass(frozen=True)
class Sequel:
    """The rest of a study, priced at its pilot's pace."""

    study: Study
    pace: float | None
    quote: Quote | None  # none for files


def propose_rest(study: Study) -> Sequel:
    campaign = campaign_of(study)
    if campaign is None or not (rest := study.items.filter(role=Item.Role.LATER).count()):
        raise InputError(f"{study.name} is not in a pilot.")
    if not campaign.pays:
        return Sequel(study, None, None)
    if (pace := measured_pace(study)) is None:
        raise InputError("Nobody has finished a task of the pilot, so there is no time to go by.")
    uses = list(study.items.filter(quota=0).values_list("role", flat=True))
    # A reward that was given outright is for the pilot's task. Its wage carries over.
    terms = campaign.terms
    if terms.reward:
        wage = (terms.reward * 3600 / campaign.seconds).quantize(Decimal("0.01"))
        terms = terms.model_copy(update={"reward": None, "hourly": wage})
    quoted = quote_with_savings(
        *(study, connect(campaign), terms),
        items=rest,
        check_uses=uses,
        batched=campaign.batched,
        measured=pace,
    )
    return Sequel(study, pace, quoted)


def launch_rest(sequel: Sequel, cap: Decimal | None, *, confirmed: bool = False) -> None:
    study, quoted = sequel.study, sequel.quote
    with open_books(study) as books:
        campaign = books.campaign
        check_may_pay(campaign)
        if books.state == Study.State.CLOSED:
            raise InputError(f"{study.name} is closed.")
        if not study.items.filter(role=Item.Role.LATER).update(role=Item.Role.ASKED):
            raise InputError(f"{study.name} is not in a pilot.")
        text = "The pilot ended."
        if quoted:
            if campaign.environment == "live" and not confirmed:
                raise InputError("Going on spends real money, so it must be confirmed.")
            if cap:
                campaign.cap = cents(cap)
            elif campaign.environment != "live" and not campaign.terms.cap:
                campaign.cap += 2 * quoted.suggested_cap
            check_affordable(campaign, quoted)
            set_task(campaign, quoted)
            campaign.most_places += 0 if campaign.terms.most_places else 2 * quoted.tasks
            campaign.save()
            if not campaign.batched:  # their reward is fixed, and for another size of task
                places.end_all(books)
            text += (
                f" It measured {sequel.pace:.1f} seconds an item. A task of {quoted.size} items "
                f"now pays {money(quoted.reward, campaign.currency)}, under a cap of "
                f"{money(campaign.cap, campaign.currency)}."
            )
        study.events.create(kind="amendment", text=text)
        audit("study.continued", study, text)
        books.wake()
