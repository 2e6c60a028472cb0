"""A study's items as rows of Yahoo's task file, and the replies to them as form fields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from annotation.models import Item, Study
from annotation.presenting import item_texts, item_view
from annotation.questions import labelled, task_of
from annotation.wording import interface_words
from tacomet.batches import yahoo
from tacomet.errors import InputError, counted, quoted
from tacomet.gold import Check, expectations
from tacomet.questions import Question
from tacomet.tasks import Task

_BOXES = {"interval": yahoo.NUMBER_BOX, "number": yahoo.NUMBER_BOX, "text": yahoo.TEXT_BOX}


def _choices(question: Question) -> dict[str, str]:
    """By the value that a form would send. A pair's first side is always shown as A."""
    return dict(zip(question.stored_values, question.labels.values(), strict=False))


def row_for(
    study: Study, id_: str, content: Mapping[str, str], marks: Mapping[str, str] | None = None
) -> yahoo.Question:
    """`marks` has a check's right choices, by question."""
    task = task_of(study)
    view = item_view(task, item_texts(task, content))
    lines = [labelled(*pair) for pair in view["fields"] + view["sides"]]
    parts = []
    for question, asked in zip(task.questions, view["asked"], strict=True):
        notes = [question.bounds, interface_words(study.language)["optional"] * question.optional]
        text = asked["text"] + "".join(f" ({note})" for note in notes if note)
        box, mark = _BOXES.get(question.kind, ""), (marks or {}).get(question.name, "")
        parts.append(yahoo.Part(text, list(_choices(question).values()), box, mark))
    return yahoo.Question(id_, lines, parts)


def check_rows(study: Study, warnings: list[str]) -> Iterator[yahoo.Question]:
    """Yahoo mixes in and marks check questions itself, but only by one right choice."""
    gold, unmarked = study.items.filter(role__in=[Item.Role.GOLD, Item.Role.ATTENTION]), 0
    for number, content, expected in gold.values_list("number", "content", "expected"):
        if marks := dict(_marks(task_of(study), expected or {})):
            yield row_for(study, f"check{number}", content, marks)
        else:
            unmarked += 1
    if unmarked:
        warnings.append(
            f"left out {counted(unmarked, 'check')}, since Yahoo cannot mark a range, "
            "a number or a text"
        )


def _marks(task: Task, expected: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for question, right in expectations(task, expected):
        if "answer" in right:
            yield question.name, _choices(question)[right["answer"]]
        elif question.kind == "likert" and right["low"] == right["high"]:
            yield question.name, _choices(question)[str(right["low"])]


def check_fits(study: Study, checks: Sequence[Check]) -> None:
    """Before the launch, since a study cannot change its channel afterwards."""
    items = study.items.filter(quota__gt=0).values_list("number", "content").iterator(10_000)
    rows = chain(
        (row_for(study, f"item{number}", content) for number, content in items),
        (
            row_for(study, f"check{at}", check.content, marks)
            for at, check in enumerate(checks, start=1)
            if check.use != "qualification"
            and (marks := dict(_marks(task_of(study), check.expected)))
        ),
    )
    try:
        yahoo.check_questions(rows)
    except InputError as error:
        raise InputError(f"layout: Yahoo's file cannot hold this study: {error}") from None


def items_in_a_file(study: Study, contents: Iterable[Mapping[str, str]]) -> int:
    """How many of these one file holds, beside the checks."""
    checks = list(check_rows(study, []))
    items = (row_for(study, f"item{at}", content) for at, content in enumerate(contents))
    return yahoo.how_many_fit(chain(checks, items)) - len(checks)


def field_counts(task: Task) -> tuple[int, int]:
    """Of radio-button fields, and of text fields."""
    kinds = [question.kind for question in task.questions]
    return sum(bool(q.options) for q in task.questions), sum(kind in _BOXES for kind in kinds)


def form_of(task: Task, reply: yahoo.Reply) -> dict[str, str]:
    """As a self-contained page with this one item would have sent it."""
    fields, chosen, typed = {}, iter(reply.choices), iter(reply.boxes)
    for question in task.questions:
        prefix = task.prefix(question)
        if question.kind in _BOXES:
            fields[f"{prefix}{'written' if question.kind == 'text' else 'amount'}_1"] = next(typed)
        if question.options and (choice := next(chosen)):
            meanings = {yahoo.as_shown(t).casefold(): v for v, t in _choices(question).items()}
            if (value := meanings.get(choice.casefold())) is None:
                raise InputError(f"{quoted(choice)} is not one of the choices")
            fields[f"{prefix}{'unit' if question.kind == 'interval' else 'answer'}_1"] = value
    return fields
