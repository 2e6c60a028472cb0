"""How a submitted form becomes an answer, for every kind of question."""

import json
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from tacomet.errors import InputError
from tacomet.intervals import SECONDS_IN
from tacomet.judgements import FIRST, SECOND
from tacomet.numerals import plain_number, read_number
from tacomet.questions import LONGEST_TEXT, SIDES, Question
from tacomet.tables import UNSTORABLE, clean_text
from tacomet.tasks import Task

SWAPPED = "swapped"  # the field that is "yes" if a pair's second side was shown as A
_SHORTEST_SECONDS = 0.001
_LONGEST_SECONDS = 100 * SECONDS_IN["year"]
_SIDE_A = "_a"  # no question can have this name


class Reply(NamedTuple):
    value: Any
    entered: str


class _Given(NamedTuple):
    """The form fields of one question."""

    answer: str
    amount: str
    unit: str
    written: str


FIELDS = _Given._fields


class UnusableReply(Exception):
    """By question, keys of the wording's `problems`, so they are told in the study's language."""

    def __init__(self, problems: Mapping[str, str]) -> None:
        self.problems = problems


class _Unusable(Exception):
    pass


def sides_in_order(*, swapped: bool) -> tuple[str, str]:
    """Those shown as A and as B."""
    return (SECOND, FIRST) if swapped else (FIRST, SECOND)


def read_reply(
    task: Task, form: Mapping[str, str], suffix: str = "", *, final: bool = False
) -> Reply:
    """`suffix` tells the items of one page apart.

    A `final` form cannot be put right, and is paid for. So a text that is too long is cut, and an
    optional answer that cannot be read counts as skipped.
    """
    sides = sides_in_order(swapped=form.get(SWAPPED + suffix, "").casefold() == "yes")
    letters = dict(zip(sides, SIDES, strict=True))
    values, entered, problems = {}, {}, {}
    for question in task.questions:
        prefix, name = task.prefix(question), question.name
        given = _Given(*(form.get(f"{prefix}{field}{suffix}", "").strip() for field in FIELDS))
        if question.optional and not any(given._replace(unit="")):  # a unit cannot be unticked
            continue
        if final:
            given = given._replace(written=_written(given)[:LONGEST_TEXT])
        try:
            values[name], text = _READERS[question.kind](question, given)
        except _Unusable as error:
            if not (final and question.optional):
                problems[name] = str(error)
        else:
            entered[name] = letters.get(text, text) if question.kind == "preference" else text
    if problems:
        raise UnusableReply(problems)
    if is_plain(task):
        return Reply(task.folded(values), task.folded(entered))
    entered |= {_SIDE_A: sides[0]} if task.compares else {}
    return Reply(task.folded(values), json.dumps(entered, ensure_ascii=False))


def as_entered(task: Task, stored: str) -> tuple[dict[str, str], str]:
    """Each question's answer as the annotator put it, and the side that they were shown as A."""
    if not stored:  # a report
        return {}, ""
    entered = {task.questions[0].name: stored} if is_plain(task) else json.loads(stored)
    return entered, entered.pop(_SIDE_A, "")


def is_plain(task: Task) -> bool:
    return len(task.questions) == 1 and not task.compares


def _amount(given: _Given) -> Fraction | None:
    try:
        return read_number(given.amount)
    except InputError:
        raise _Unusable("comma") from None


def _read_interval(question: Question, given: _Given) -> Reply:
    if (amount := _amount(given)) is None or amount <= 0:
        raise _Unusable("amount")
    if (unit := question.option_named(given.unit)) is None:
        raise _Unusable("unit")
    seconds = amount * SECONDS_IN[unit.removesuffix("s")]
    if not _SHORTEST_SECONDS <= float(seconds) <= _LONGEST_SECONDS:
        raise _Unusable("range")
    return Reply(plain_number(float(seconds)), f"{plain_number(float(amount))} {unit}")


def _read_number(question: Question, given: _Given) -> Reply:
    if (amount := _amount(given)) is None:
        raise _Unusable("number")
    if not question.allows(float(amount)):
        raise _Unusable("bounds")
    return Reply(number := plain_number(float(amount)), str(number))


def _read_option(question: Question, given: _Given) -> Reply:
    if (value := question.option_named(given.answer)) is None:
        raise _Unusable("choice")
    return Reply(int(value) if question.kind == "likert" else value, value)


def _read_preference(question: Question, given: _Given) -> Reply:
    """The form names the item's own sides, so no mistake about their order can turn it round."""
    if (side := given.answer.casefold()) not in question.stored_values:
        raise _Unusable("choice")
    return Reply(side, side)


def _written(given: _Given) -> str:
    return clean_text(UNSTORABLE.sub("", given.written))


def _read_text(question: Question, given: _Given) -> Reply:
    if not (text := _written(given)):
        raise _Unusable("empty")
    if len(text) > LONGEST_TEXT:
        raise _Unusable("long")
    return Reply(text, text)


_READERS: dict[str, Callable[[Question, _Given], Reply]] = {
    "yes-no": _read_option,
    "choice": _read_option,
    "likert": _read_option,
    "number": _read_number,
    "interval": _read_interval,
    "preference": _read_preference,
    "text": _read_text,
}
