"""What is settled when a study is launched: checks, tasks, pay and who may take part."""

import re
from decimal import Decimal
from typing import Literal, Self

from pydantic import Field, model_validator

from tacomet.money import Amount
from tacomet.options import Options

USUAL_SHARE = 0.2


class Terms(Options):
    cap: Amount | None = Field(
        None, description="The most that may be spent, with fees, bonuses and replacements."
    )
    hourly: Amount | None = Field(
        None, description="The wage that sets the reward. By default 12 USD or 9 GBP."
    )
    reward: Amount | None = Field(None, description="Pay for one task, in place of a wage.")
    pilot: int | None = Field(
        None, ge=1, description="Ask only this many items, and measure how long they take."
    )
    items_per_task: int | None = Field(
        None,
        ge=1,
        le=500,
        description="By default 60 on Prolific and 10 on MTurk, or fewer if they are long.",
    )
    seconds_per_item: float | None = Field(
        None,
        ge=1,
        le=600,
        description="By default 12 for an interval, 8 for validity, or from the texts' length.",
    )
    share: float | None = Field(
        None,
        gt=0,
        le=1,
        description="The most of the items that one person may do. By default 0.2.",
    )
    most_places: int | None = Field(
        None, ge=1, le=10**9, description="The most tasks to buy. By default twice what is planned."
    )
    check_every: int | None = Field(
        None,
        ge=0,
        le=500,
        description="Items for each gold item or attention check; 0 for none. By default 20, "
        "and none on a link without gold.",
    )
    keep_careless: bool = Field(
        False, description="Exclude nobody by rule. By default two flags, or two checks, do."
    )
    manual_approval: bool = Field(
        False, description="Pay nobody without review. By default unflagged work is paid at once."
    )
    countries: str | None = Field(
        None,
        max_length=200,
        description="Where annotators live, such as US,GB, or any. By default from the language.",
    )
    fluent_in: str | None = Field(
        None,
        max_length=50,
        description="A language's English name, or any. By default the study's.",
    )
    approval_rate: int = Field(
        95, ge=0, le=100, description="The lowest percentage of earlier work approved."
    )
    exclude_studies: str | None = Field(
        None, max_length=1000, description="Studies whose annotators may not join, with commas."
    )
    page: Literal["hosted", "self-contained"] | None = Field(
        None, description="For MTurk. By default hosted, if the server has a public address."
    )
    layout: Literal["mturk", "yahoo"] = Field("mturk", description="The site that files are for.")

    @model_validator(mode="after")
    def _one_way_to_set_pay(self) -> Self:
        if self.hourly and self.reward:
            raise ValueError("reward: give a reward or an hourly wage, not both")
        return self


class _Typed(Options):
    amount: Amount


def typed_amount(text: str) -> Decimal:
    return _Typed.checked({"amount": text}).amount


def listed(text: str | None) -> list[str]:
    return [name for part in re.split("[,;]", text or "") if (name := part.strip())]
