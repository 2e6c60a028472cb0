"""How a study was run: recorded facts only, and none that could identify an annotator.

Its JSON form travels in `Judgements.record`. Days are in UTC, and money is in cents.
"""

from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tacomet.judgements import Judgements
from tacomet.options import Options

LONGEST_DECLARATION = 2000

Simulation = Literal["rehearsal", "practice", "sandbox"]


def _declared(description: str) -> Any:
    return Field(None, max_length=LONGEST_DECLARATION, description=description)


class Declarations(Options):
    """What only the researcher can know, in their own sentences."""

    ethics: str | None = _declared("Who approved the protocol, or found it exempt.")
    demographics: str | None = _declared("What is known of the annotators as a group.")
    pay_adequacy: str | None = _declared("Why the pay is adequate where the annotators live.")
    recruitment: str | None = _declared("How people were found, for a link or task files.")
    pay: str | None = _declared("What they were paid, if anything, for a link or task files.")
    consent: str | None = _declared("How consent was obtained, if away from our pages.")


class _Facts(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Declared(_Facts):
    on: date
    text: str


class Wording(_Facts):
    language: str  # its English name
    instructions: list[str]  # paragraphs, with the worked examples
    questions: list[str]
    consent: str
    # How annotators agreed. "exported" pages were handed to the researcher, to put on a site.
    agreed_by: Literal["button", "box", "exported"] | None


class Recruitment(_Facts):
    channel: Literal["link", "marketplace", "file"] | None = None
    site: str = ""
    # Only what the marketplace was told to enforce.
    countries: list[str] = []
    fluent_in: str | None = None
    approval_rate: int = 0
    most_items_each: int | None = None
    first_answer: date | None = None
    last_answer: date | None = None


class Rate(_Facts):
    reward: int
    items: int
    expected_seconds: int = Field(gt=0)


class Pay(_Facts):
    currency: str
    rates: list[Rate] = Field(min_length=1)  # more than one after a pilot
    hourly: int | None  # the median over finished tasks, with bonuses that are paid or owed
    rewards: int
    bonuses: int
    bonuses_owed: int
    fees: int  # the marketplace's, on what has been paid
    approved_tasks: int
    undecided_tasks: int


class Checks(_Facts):
    gold: int = 0
    attention: int = 0
    qualification: int = 0
    screened: bool = False  # by the qualification questions, which are otherwise only examples
    dealt_by_site: bool = False  # which then marks them too, out of our sight
    given: int = 0  # answers to gold items and attention checks
    rule: str | None = None  # whom the plan excludes unasked


class Counts(_Facts):
    """Of this study's own crowd. Nobody is in two of the last four groups of annotators."""

    items: int
    items_short: int  # of their answers
    items_withdrawn: int
    answers_each: int
    answers: int  # that count
    rejected_tasks: int
    annotators: int
    withdrew: int
    excluded_by_rule: int
    excluded_by_researcher: int
    unqualified: int


class Departure(_Facts):
    on: date | None  # none for what was done on a site of its own
    text: str


class Record(_Facts):
    simulation: Simulation | None = None
    frozen_on: date | None
    closed_on: date | None
    wording: Wording
    recruitment: Recruitment
    pay: Pay | None  # none where the paying is not ours to see
    checks: Checks
    counts: Counts
    departures: list[Departure]
    declared: dict[str, Declared]  # by the names in `Declarations`
    plan: dict[str, Any]
    lineage: dict[str, Any]  # what its items were made from
    adaptive: Literal["exact", "strong"] | None = None
    items_asked_again: int = 0  # though they carry answers, to measure drift between the crowds
    returning_annotators: int | None = None  # from the earlier crowds, where that can be known
    earlier: dict[str, Record] = {}  # by name, the studies whose answers it carries


def record_in(study: Judgements) -> Record | None:
    """None for answers that were collected elsewhere."""
    return Record.model_validate(study.record) if study.record else None
