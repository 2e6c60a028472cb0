"""The settings of a plan. One that is not given comes from the pilot, or else is assumed."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from tacomet.money import Amount
from tacomet.options import Options
from tacomet.planning.population import MOST_ANSWERS, MOST_SYSTEMS, FigureName
from tacomet.terms import listed

_MOST_CHOICES = 12
COLUMN_SETTINGS = ("system", "rival", "group", "interval", "separator")
FILE_SETTINGS = ("kind", "levels", *COLUMN_SETTINGS, "stopped_early")


def _column(does: str) -> Any:
    return Field(None, max_length=200, description=f"For a file: the column that {does}.")


class PlanOptions(Options):
    figure: FigureName | None = Field(
        None,
        description="valid is any share of majority yes, and mean is of a Likert scale or a "
        "number. By default the pilot's, or valid.",
    )
    difference: float | None = Field(
        None,
        gt=0,
        le=1e12,
        description="The difference to detect, such as 0.032. For a preference, the share of "
        "wins above one half. Leave it out to find the smallest.",
    )
    baseline: float | None = Field(
        None, ge=-1e12, le=1e12, description="The weaker system's figure, such as 0.767."
    )
    heads: int | None = Field(None, ge=20, le=1_000_000, description="Judge this many heads.")
    budget: Amount | None = Field(None, description="Judge as many heads as this pays for.")
    most_heads: int | None = Field(
        None, ge=20, le=1_000_000, description="The heads that there are to judge."
    )
    systems: int | None = Field(
        None,
        ge=2,
        le=MOST_SYSTEMS,
        description="Systems in the study. By default the pilot's, or 2.",
    )
    other_figures: int = Field(
        0,
        ge=0,
        le=100,
        description="Other figures that the same report tests: 2 for BERTScore, and those of "
        "questions that the pilot lacks.",
    )
    power: float = Field(0.8, ge=0.5, le=0.99, description="The wanted chance of detecting it.")
    answers: str = Field(
        "1,3,5,7", max_length=100, description="The numbers of answers an item to compare."
    )
    stated_for: int | None = Field(
        None,
        ge=1,
        le=MOST_ANSWERS,
        description="The answers an item with which the baseline and the difference hold. By "
        "default the pilot's, or 5.",
    )
    question: str | None = Field(
        None, max_length=200, description="The pilot's question, if it has several."
    )
    between: str | None = Field(
        None, max_length=1000, description="Go by only these of the pilot's systems, with commas."
    )
    rows: float | None = Field(
        None, ge=1, le=10_000, description="Outputs that one system gives for a head."
    )
    shared: float | None = Field(
        None, ge=0, le=0.95, description="The share of rows in which two systems say the same."
    )
    agreement: float | None = Field(
        None, ge=0.02, le=0.95, description="Krippendorff's alpha; for intervals, on logs."
    )
    spread: float | None = Field(
        None,
        ge=1e-9,
        le=1e12,
        description="The standard deviation of single answers; for intervals, of natural logs.",
    )
    ties: float | None = Field(
        None, ge=0, le=0.8, description="For a preference: the share of answers that are ties."
    )
    head_correlation: float | None = Field(
        None, ge=0, le=1, description="How alike in merit two rows of one head are."
    )
    system_correlation: float | None = Field(
        None, ge=0, le=0.99, description="How alike in merit two systems' rows for a prompt are."
    )
    bias: float | None = Field(
        None, ge=0, le=0.9, description="The share of variance from an annotator's leniency."
    )
    taste: float | None = Field(
        None, ge=0, le=0.5, description="The share from an annotator's liking for one system."
    )
    per_annotator: int | None = Field(
        None, ge=1, le=10**7, description="Items that a person answers. By default 60, or a task."
    )
    annotators: int | None = Field(
        None, ge=2, le=100_000, description="A fixed panel, in place of a crowd that grows."
    )
    channel: Literal["prolific", "mturk"] | None = Field(
        None, description="Whose fees and tasks to price. By default the pilot's, or prolific."
    )
    currency: Literal["USD", "GBP"] | None = Field(
        None, description="By default the pilot's, or USD."
    )
    hourly: Amount | None = Field(
        None, description="The wage. By default the pilot's, or 12 USD or 9 GBP."
    )
    fee: float | None = Field(
        None, ge=0, le=1, description="Your account's fee on Prolific, such as 0.333."
    )
    items_per_task: int | None = Field(
        None, ge=1, le=500, description="By default the pilot's, or as for a launch."
    )
    seconds_per_item: float | None = Field(
        None, ge=1, le=600, description="By default the pilot's pace, or as for a launch."
    )
    kind: Literal["yes-no", "likert", "number", "interval", "preference"] | None = Field(
        None, description="For a file: what its answers are, where they leave doubt."
    )
    levels: str | None = Field(
        None, max_length=1000, description="For a file: its answers in order, with commas."
    )
    system: str | None = _column("names an item's systems")
    rival: str | None = _column("names the second side's system, for a preference")
    group: str | None = _column("names an item's head or source")
    interval: str | None = _column("holds the interval that a system was given")
    separator: str = Field(
        ";", min_length=1, max_length=5, description="For a file: between systems in one cell."
    )
    stopped_early: bool = Field(False, description="For a file: it was collected adaptively.")

    @field_validator("answers")
    @classmethod
    def _whole_numbers(cls, text: str) -> str:
        parts = listed(text)
        if not 0 < len(parts) <= _MOST_CHOICES or not all(
            part.isdecimal() and 1 <= int(part) <= MOST_ANSWERS for part in parts
        ):
            raise ValueError(
                f"give up to {_MOST_CHOICES} numbers from 1 to {MOST_ANSWERS}, such as 3,5"
            )
        return text

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if not (self.difference or self.heads or self.budget):
            raise ValueError(
                "difference: give the difference to detect, or else the heads or the budget that "
                "you have"
            )
        if self.heads and self.budget:
            raise ValueError("budget: give heads or a budget, not both")
        if self.heads and self.most_heads and self.heads > self.most_heads:
            raise ValueError(f"heads: there are only {self.most_heads:,}")
        if self.annotators and self.per_annotator:
            raise ValueError("annotators: give a panel or the items for each person, not both")
        return self

    @property
    def answer_counts(self) -> list[int]:
        return sorted({int(part) for part in listed(self.answers)})
