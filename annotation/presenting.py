"""An item as the question template needs it, for hosted and self-contained pages alike."""

import re
from collections.abc import Mapping
from string import ascii_lowercase, digits
from typing import Any

from django.utils.crypto import salted_hmac

from annotation.models import Study
from annotation.questions import item_length, task_of
from annotation.tasks import FIELDS, sides_in_order
from annotation.wording import interface_words
from tacomet.gold import expectations
from tacomet.judgements import TIE
from tacomet.numerals import plain_number
from tacomet.questions import LONGEST_TEXT, SIDES, Question
from tacomet.tasks import Task

Texts = Mapping[str, str]

_KEYS = {"yes-no": "yn", "interval": "smhdwo", "preference": "abt"}
_SHORT_ITEM = 200  # characters, up to which the texts are set large
_SHORT_LABEL = 24
_FREE_NAME = re.compile("(?!(task|off|lead.*|text_.|.*question)$)[a-z][a-z_]{0,30}")


def page_facts(study: Study) -> dict[str, Any]:
    task = task_of(study)
    return {
        "study": study,
        "words": task,
        "says": interface_words(study.language),
        "long": item_length(study) > _SHORT_ITEM,
    }


def examples_of(study: Study) -> list[dict[str, Any]]:
    task = task_of(study)
    return [
        {
            "q": item_view(task, item_texts(task, each.shown)),
            "answers": [each.answer],
            "why": each.why,
        }
        for each in task.examples
    ]


def is_swapped(study: Study, pseudonym: str, number: int) -> bool:
    """A coin for each annotator and pair, which falls the same way on every reload."""
    if not task_of(study).compares:
        return False
    return salted_hmac("sides", f"{pseudonym} {number}", algorithm="sha256").digest()[0] < 128


def item_texts(task: Task, content: Texts) -> dict[str, str]:
    """All that differs between items, under names that a site's template can use as variables."""
    texts = {}
    for at, shown in enumerate(task.show):
        if not isinstance(shown.label, str):
            texts[_label_name(task, at)] = task.worded(shown.label, content)
        columns = task.outputs if shown.column == task.output else [shown.column]
        texts |= {_text_name(column, at): content[column] for column in columns}
    for question in task.questions:
        if not isinstance(question.text, str):
            texts[f"{task.prefix(question)}question"] = task.worded(question.text, content)
    return texts


def _text_name(column: str, at: int) -> str:
    return column if _FREE_NAME.fullmatch(column) else f"text_{ascii_lowercase[at]}"


def _label_name(task: Task, at: int) -> str:
    is_first = all(isinstance(shown.label, str) for shown in task.show[:at])
    return "lead" if is_first else f"lead_{ascii_lowercase[at]}"


def item_view(
    task: Task, texts: Texts, *, suffix: str = "", swapped: bool = False, form: Texts | None = None
) -> dict[str, Any]:
    """`texts` are `item_texts`, and `form` is what was sent before and is to stay on screen."""
    order = sides_in_order(swapped=swapped)
    fields, sides = [], []
    for at, shown in enumerate(task.show):
        label = shown.label if isinstance(shown.label, str) else texts[_label_name(task, at)]
        if task.compares and shown.column == task.output:
            sides = [(f"{label} {s}", texts[side]) for s, side in zip(SIDES, order, strict=True)]
        else:
            fields.append((label, texts[_text_name(shown.column, at)]))
    asked = [_asked(task, question, texts, order, form or {}) for question in task.questions]
    return {"fields": fields, "sides": sides, "asked": asked, "suffix": suffix, "swapped": swapped}


def _asked(
    task: Task, question: Question, texts: Texts, order: tuple[str, str], form: Texts
) -> dict[str, Any]:
    prefix, labels = task.prefix(question), list(question.labels.values())
    values = (*order, TIE) if question.kind == "preference" else question.values
    keys = [*_KEYS.get(question.kind, digits[1:]), *[""] * len(labels)]
    low, high = (None if n is None else plain_number(n) for n in (question.low, question.high))
    widest = max(map(len, labels)) if question.kind in ("choice", "likert") else 0
    radios = prefix + ("unit" if question.kind == "interval" else "answer")
    return {
        "radios": radios,
        "chosen": form.get(radios),
        "name": question.name,
        "kind": question.kind,
        "prefix": prefix,
        "text": question.text if isinstance(question.text, str) else texts[f"{prefix}question"],
        "options": list(zip(values, labels, keys, strict=False)),
        "layout": "listed" if widest > _SHORT_LABEL else "named" * (widest > 2),
        "required": not question.optional,
        "low": "" if low is None else str(low),
        "high": "" if high is None else str(high),
        "bounds": question.bounds,
        "unsigned": question.kind == "interval" or (low is not None and low >= 0),
        "longest": str(LONGEST_TEXT),
        "given": {field: form.get(prefix + field, "") for field in FIELDS},
    }


def expected_view(task: Task, expected: dict[str, Any], *, swapped: bool = False) -> dict[str, Any]:
    """A check's right answers, in the words of the page that asked."""
    letters = dict(zip(sides_in_order(swapped=swapped), SIDES, strict=True))
    answers = []
    for question, right in expectations(task, expected):
        value = str(right.get("answer"))
        value = letters.get(value, value) if question.kind == "preference" else value
        is_named = len(task.questions) > 1 and isinstance(question.text, str)
        text = right.get("text") or question.labels.get(value, value)
        answers.append(f"{question.text} {text}" if is_named else text)
    return {"answers": answers, "why": expected.get("why", "")}
