"""Prices from a marketplace's published rules, for a study that does not exist yet."""

from decimal import Decimal
from typing import cast

from annotation.campaigns.quoting import Quote, quote
from annotation.channels import marketplace_named
from annotation.channels.marketplace import Account, Marketplace
from annotation.models import Study
from tacomet.money import fee_on
from tacomet.terms import Terms

USUAL_CHECKS = ["attention"] * 3


class Tariff:
    """What a quote asks of a marketplace, answered without calling it."""

    def __init__(self, channel: str, currency: str, fee_rate: Decimal | None) -> None:
        self._market = marketplace_named(channel)("live", "", "", {})
        self.rules = self._market.rules
        rate = self.rules.usual_fee_rate if fee_rate is None else fee_rate
        self._account = Account(currency, 0, rate)

    def account(self) -> Account:
        return self._account

    def place_cost(self, reward: int, places: int) -> int:
        if self.rules.one_posting:  # its fees depend on the account, so it would be asked
            return reward + fee_on(reward, self._account.fee_rate)
        return self._market.place_cost(reward, places)


def usual_quote(study: Study, channel: str, items: int) -> Quote:
    """In USD, on the default terms."""
    tariff = cast(Marketplace, Tariff(channel, "USD", None))
    return quote(study, tariff, Terms(), items=items, check_uses=USUAL_CHECKS, batched=False)
