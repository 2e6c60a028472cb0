"""One study's answers as plain data, from which every human figure is worked out.

A stored study, a file of answers and a release bundle all become this, so all get one analysis.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Kind = Literal["yes-no", "choice", "likert", "number", "interval", "preference", "text"]

FIRST, SECOND, TIE = "first", "second", "tie"  # a preference, by the item's own order of sides


class Scale(NamedTuple):
    """What the answers to one question can be.

    yes-no      `levels` is (the yes, the no), and an answer is one of them
    choice      an answer is one of `levels`
    likert      an answer is a point from 1 to len(levels), which are their names
    number      an answer is a number
    interval    an answer is seconds, above zero
    preference  an answer is FIRST, SECOND or TIE, whichever side it was shown on
    text        an answer is text
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()


class JudgedItem(NamedTuple):
    key: str
    shown: Mapping[str, str]
    quota: int  # the answers that this study's own crowd is to give it; 0 if it is only carried
    withdrawn: bool = False  # as broken or offensive
    settled_as: Mapping[str, str] = {}  # by question, under strong adaptive collection
    carried_as: Mapping[str, str] = {}  # the same, in the study that its answers are carried from


class Judgement(NamedTuple):
    item: str
    annotator: str  # a pseudonym
    question: str
    value: str | float
    excluded: bool = False  # it enters only the check of what the exclusions changed
    carried_from: str = ""  # the earlier study whose crowd gave it


class Row(NamedTuple):
    """One output of one system. Outputs that look the same share an item."""

    system: str
    item: str | None  # None for a blank output, which nobody is shown. In a pair it is `system`'s.
    group: str  # the head or source text. Rows of one group are not independent.
    rival: str = ""  # for a preference: the system of the SECOND side, `system` being the FIRST's
    given_seconds: float | None = None
    facets: Mapping[str, str] = {}  # what figures are broken down by, such as the relation
    metrics: Mapping[str, float] = {}  # automatic scores, to hold against people's labels


class Spent(NamedTuple):
    cents: int  # paid or promised, with fees and bonuses
    currency: str


@dataclass(frozen=True)
class Judgements:
    name: str
    scales: Sequence[Scale]
    items: Sequence[JudgedItem]
    answers: Sequence[Judgement]  # each item's in the order in which they were given
    rows: Sequence[Row]
    adaptive: bool = False  # how many answers an item got depended on its answers
    earlier_systems: Sequence[str] = ()  # those that the first of the reused studies judged
    unshown_systems: Sequence[str] = ()  # earlier ones, whose rows are here only to measure drift
    spent: Spent | None = None
    record: Mapping[str, Any] = field(default_factory=dict)  # how it was run, as JSON
