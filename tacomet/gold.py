"""Items whose right answer the researcher has set, and the file that they come in.

No column of a model's interval is read: gold made from it would manufacture the very correlation
that a study measures.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from tacomet.errors import InputError, quoted
from tacomet.intervals import parse_interval
from tacomet.judgements import FIRST, SECOND, TIE
from tacomet.languages import folded
from tacomet.numerals import plain_number, read_number
from tacomet.questions import SIDES, Question
from tacomet.tables import Column, TableFile, clean_text, limits, name_key, read_table
from tacomet.tasks import Content, Task, paired

USES = ("gold", "attention", "qualification")
_NARROWEST_RATIO = 10
_EACH = "each"
_NOTES = (("use", "kind"), ("why", "feedback"))
_ALIASES = {"head": ("event",), "tail": ("inference",), FIRST: ("a",), SECOND: ("b",)}
_ALONE = {"": ("answer", "valid", "gold", "label"), "low": ("min", "from"), "high": ("max", "to")}
_YES, _NO = ("yes", "y", "true", "1", "はい"), ("no", "n", "false", "0", "いいえ")
_OTHER_SIDE = {FIRST: SECOND, SECOND: FIRST, TIE: TIE}

# For one question: `answer`, or `written`, or `low` and `high`; and `text`, to show it by.
Right = dict[str, Any]


@dataclass(frozen=True)
class Check:
    content: Content
    use: str
    expected: dict[str, Any]  # the only question's Right, or `each` question's by name; and `why`


def passes(expected: dict[str, Any], value: Any) -> bool:
    if _EACH in expected:
        each = expected[_EACH].items()
        return all(name in value and passes(right, value[name]) for name, right in each)
    if "answer" in expected:
        return bool(value == expected["answer"])
    if "written" in expected:
        return _loosely(expected["written"]) in _loosely(value)
    return bool(expected["low"] <= value <= expected["high"])


def _loosely(text: str) -> str:
    return " ".join(folded(text).split())


def expectations(task: Task, expected: dict[str, Any]) -> list[tuple[Question, Right]]:
    each = expected.get(_EACH, {task.questions[0].name: expected})
    return [(question, each[question.name]) for question in task.questions if question.name in each]


def new_check(
    task: Task, texts: Content, use: str, rights: Mapping[str, Right], why: str = ""
) -> Check:
    """A pair is put in its own order, as a study's items are, and its right answers with it."""
    rights = dict(rights)
    if task.compares:
        context = {column: texts[column] for column in task.context}
        texts, swapped = paired(context, texts[FIRST], texts[SECOND])
        for question in task.questions:
            if swapped and question.kind == "preference" and question.name in rights:
                rights[question.name] = {"answer": _OTHER_SIDE[rights[question.name]["answer"]]}
    expected = {_EACH: rights} if len(task.questions) > 1 else task.folded(rights)
    return Check(texts, use, expected | {"why": why})


def read_gold(file: TableFile, task: Task, sides: Sequence[str] = ()) -> list[Check]:
    """`sides` are the columns that held the outputs in the study's own table."""
    seen: set[tuple[str, ...]] = set()
    names = dict(zip(task.outputs, sides, strict=False))
    shown = [
        Column(column, (*_ALIASES.get(column, ()), *filter(None, [names.get(column)])))
        for column in task.columns
    ]
    taken = set(map(name_key, task.columns))  # a shown `answer` or `why` is not the check's own
    notes = [_column([f"gold_{each[0]}", *each], taken, required=False) for each in _NOTES]
    answers = [_answer_columns(task, question, taken) for question in task.questions]

    def parse(*cells: str) -> Check:
        remaining = iter(cells)
        texts = dict(zip(task.columns, remaining, strict=False))
        use, why = islice(remaining, len(notes))
        if empty := [column for column in task.outputs if not texts[column]]:
            raise InputError(f"the {empty[0]} is empty")
        if task.vary_by:
            texts[task.vary_by] = task.variant(texts[task.vary_by])
        if (use := use.casefold() or "gold") not in USES:
            raise InputError(f"the use is {quoted(use)}; give one of {', '.join(USES)}")
        rights = {}
        for question, columns in zip(task.questions, answers, strict=True):
            if any(given := list(islice(remaining, len(columns)))):
                rights[question.name] = right_answer(question, given, wide=use != "attention")
        if not rights:
            wanted = ", ".join(column.name for columns in answers for column in columns)
            raise InputError(f"it has no right answer; fill in {wanted}")
        check = new_check(task, texts, use, rights, why)
        if (key := tuple(check.content.values())) in seen:
            raise InputError(f"an earlier row has the same {', '.join(task.columns)}")
        seen.add(key)
        return check

    columns = [*shown, *notes, *(column for each in answers for column in each)]
    return read_table(file, columns, parse, most=limits.GOLD_ROWS)


def _column(names: Sequence[str], taken: set[str], *, required: bool) -> Column:
    """The first name is the one that is always free, and so the last resort."""
    name, *others = [name for name in names[1:] if name_key(name) not in taken] + [names[0]]
    return Column(name, tuple(others), required=required)


def _answer_columns(task: Task, question: Question, taken: set[str]) -> list[Column]:
    is_alone = len(task.questions) == 1
    parts = {"interval": ("low", "high"), "likert": ("", "low", "high")}
    parts["number"] = parts["likert"]
    columns = []
    for part in (wanted := parts.get(question.kind, ("",))):
        own = f"{question.name}_{part}".removesuffix("_")
        names = [*filter(None, [part]), *_ALONE[part], own] if is_alone else [own]
        required = is_alone and len(wanted) < len(_ALONE)
        columns.append(_column([f"gold_{own}", *names], taken, required=required))
    return columns


def right_answer(question: Question, cells: Sequence[str], *, wide: bool = False) -> Right:
    """From a check's cells for that question. With `wide`, an interval must leave some room."""
    if question.kind == "interval":
        return _interval_range(cells[0], cells[-1], wide=wide)
    if question.kind in ("likert", "number"):
        return _number_range(question, *cells)
    if question.kind == "text":
        return {"written": clean_text(cells[0]), "text": cells[0]}
    return {"answer": _option(question, cells[0])}


def _interval_range(low: str, high: str, *, wide: bool) -> Right:
    shortest, longest = (parse_interval(text).seconds for text in (low, high))
    if longest < shortest:
        raise InputError(f"low ({quoted(low)}) is longer than high ({quoted(high)})")
    if wide and longest < shortest * _NARROWEST_RATIO:
        raise InputError(
            f"{quoted(low)} to {quoted(high)} is too narrow to be fair; "
            f"make high at least {_NARROWEST_RATIO} times low"
        )
    return {"low": shortest, "high": longest, "text": low if low == high else f"{low} – {high}"}


def _number_range(question: Question, exact: str, low: str = "", high: str = "") -> Right:
    if bool(exact) == bool(low or high) or bool(low) != bool(high):
        raise InputError(f"for {question.name}, give one answer, or else both low and high")
    least, most = (_number(question, text) for text in (low or exact, high or exact))
    if most < least:
        raise InputError(f"low ({quoted(low)}) is above high ({quoted(high)})")
    text = question.labels.get(str(least), str(least)) if least == most else f"{least} – {most}"
    return {"low": least, "high": most, "text": text}


def _number(question: Question, text: str) -> float:
    number = None if (read := read_number(text)) is None else plain_number(float(read))
    if question.kind == "likert":
        return int(_option(question, text if number is None else str(number)))
    if number is None or not question.allows(number):
        raise InputError(f"{question.name} is {quoted(text)}; give a number {question.bounds}")
    return number


def _option(question: Question, text: str) -> str:
    values, key = question.stored_values, text.casefold()
    value = question.option_named(text)
    if question.kind == "preference":
        value = dict(zip(SIDES, values, strict=False)).get(value or "", value or key)
    elif question.kind == "yes-no" and value is None and key in (*_YES, *_NO):
        value = values[key in _NO]
    if value is None or value not in values:
        raise InputError(f"{question.name} is {quoted(text)}; use {' or '.join(values)}")
    return value
