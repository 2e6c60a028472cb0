"""Signs of careless work, for a researcher to look at.

They are drawn from what the annotator did and what others answered. The system and the interval
that it was given are not among the inputs, so no flag can favour either.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from statistics import median, quantiles
from typing import Any, NamedTuple

from tacomet.questions import Question
from tacomet.stats.labels import majority_label

_TYPED = ("interval", "number", "text")
_FASTEST_TYPED, _FASTEST_CHOSEN = 2.0, 1.0  # seconds for an answer, with two sentences to read
_TWO_SENTENCES, _FASTEST_SKIMMING = 200, 250  # characters, and characters a second
_ONE_KEY = {"interval": (10, 0.9), "text": (10, 0.9)}  # the fewest answers, and their share
_ONE_KEY_OTHERWISE = (25, 1.0)
_FEWEST_COMPARED = 10
_FAR_APART = 30  # times longer or shorter
_FEWEST_REPORTS = 3
_majority = lru_cache(maxsize=1024)(majority_label)  # the same few sets of votes recur


class Flag(NamedTuple):
    name: str
    evidence: str


@dataclass
class Work:
    """One annotator's."""

    entered: list[str] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)  # for an item
    checks: list[bool] = field(default_factory=list)  # passed or not
    inattentive: int = 0  # the attention checks among those failed
    reported: int = 0
    characters: int = 0  # in an item of the study, on average

    @property
    def failed(self) -> int:
        return self.checks.count(False)


def conduct_flags(questions: Sequence[Question], work: Work) -> list[Flag]:
    """Those that hold payment for review."""
    flags = []
    if work.failed and 2 * work.failed >= len(work.checks):
        flags.append(Flag("checks", f"failed {work.failed} of {len(work.checks)} checks"))
    kinds = [question.kind for question in questions if not question.optional]
    fastest = sum(_FASTEST_TYPED if kind in _TYPED else _FASTEST_CHOSEN for kind in kinds)
    fastest += max(0, work.characters - _TWO_SENTENCES) / _FASTEST_SKIMMING
    if work.seconds and (pace := median(work.seconds)) < fastest:
        flags.append(Flag("speed", f"a median of {pace:.1f} seconds an item"))
    fewest, share = _ONE_KEY.get(kinds[0] if len(kinds) == 1 else "", _ONE_KEY_OTHERWISE)
    if len(work.entered) >= fewest:
        [(answer, times)] = Counter(work.entered).most_common(1)
        if times >= share * len(work.entered):
            flags.append(Flag("one-key", f"“{answer}” to {times} of {len(work.entered)} items"))
    if work.reported >= _FEWEST_REPORTS and work.reported > len(work.entered):
        shown = work.reported + len(work.entered)
        flags.append(Flag("skipping", f"reported {work.reported} of {shown} items"))
    return flags


def grounds_to_exclude(questions: Sequence[Question], work: Work) -> list[Flag]:
    """The plan's rule: two failed checks that earn a flag, or any two flags. Never one slip."""
    flags = conduct_flags(questions, work)
    failed_twice = work.failed >= 2 and any(flag.name == "checks" for flag in flags)
    return flags if failed_twice or len(flags) >= 2 else []


def agreement_flags(question: Question, pairs: Sequence[tuple[Any, Sequence[Any]]]) -> list[Flag]:
    """From each answer beside the others' to that item. Never a reason to withhold pay."""
    pairs = [(own, others) for own, others in pairs if len(others) >= 2]
    if question.kind == "text" or len(pairs) < _FEWEST_COMPARED:
        return []
    how, agrees = _standard(question, pairs)
    agreed = [verdict for pair in pairs if (verdict := agrees(*pair)) is not None]
    if len(agreed) < _FEWEST_COMPARED or 2 * sum(agreed) >= len(agreed):
        return []
    return [Flag("agreement", f"{how} on only {sum(agreed)} of {len(agreed)} items")]


def _standard(
    question: Question, pairs: Sequence[tuple[Any, Sequence[Any]]]
) -> tuple[str, Callable[[Any, Sequence[Any]], bool | None]]:
    """What it is to agree on that question: in words, and as a test."""
    if question.kind == "interval":
        return f"within {_FAR_APART} times the others", _within_a_factor
    if question.kind == "likert":
        room = float(math.ceil((len(question.options) - 1) / 4))
    elif question.kind != "number":
        return "with the majority", _with_the_majority
    elif question.low is not None and question.high is not None:
        room = (question.high - question.low) / 4
    else:
        lower, _, upper = quantiles(value for _, others in pairs for value in others)
        room = upper - lower
    return f"within {room:g} of the others", lambda own, others: abs(own - median(others)) <= room


def _with_the_majority(own: Any, others: Sequence[Any]) -> bool | None:
    label = _majority(tuple(others))
    return None if label is None else bool(own == label)


def _within_a_factor(own: Any, others: Sequence[Any]) -> bool:
    return abs(math.log(own) - median(map(math.log, others))) <= math.log(_FAR_APART)
