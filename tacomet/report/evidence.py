"""Everything that a report is worked out from. A release bundle holds just this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tacomet.judgements import Judgements
from tacomet.ranking_panels import Panel
from tacomet.stats.figure import Measure

MODEL_ESTIMATE = "A model's estimate. No person has judged this."


class Guess(NamedTuple):
    """A model's estimate of the interval that a row was given."""

    group: str
    given_seconds: float
    guessed_seconds: float


@dataclass(frozen=True)
class System:
    name: str
    rows: int
    unshared_rows: int = 0  # left out, since another system lacks their prompts
    measures: Mapping[str, Measure] = field(default_factory=dict)
    guesses: Sequence[Guess] | None = None
    lineage: Mapping[str, Any] = field(default_factory=dict)  # JSON


@dataclass(frozen=True)
class Evidence:
    title: str
    systems: Sequence[System]
    studies: Sequence[Judgements]
    simulated: bool = False
    # The rest is for systems that generate quadruples.
    language: str | None = None
    copy_head: Measure | None = None  # the GEN-REF of a system that only repeats the head
    encoder: str | None = None
    layer: int | None = None
    judge: str | None = None
    beside_published: bool = False
    rankings: Sequence[Panel] = ()
    ranking_note: str = ""
    ranking_rows: Sequence[Mapping[str, Any]] = ()  # JSON
