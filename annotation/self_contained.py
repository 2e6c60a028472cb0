"""A whole task on one page, which MTurk shows without our server."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string

from annotation.channels.mturk_xml import within_the_bmp
from annotation.models import Item, Study
from annotation.presenting import examples_of, expected_view, item_texts, item_view, page_facts
from annotation.questions import task_of

BATCH_HAND_OFF = "https://www.mturk.com/mturk/externalSubmit"
Practice = Sequence[tuple[Mapping[str, str], dict[str, Any] | None]]  # items, and right answers


def task_page(
    study: Study,
    contents: Sequence[Mapping[str, str]],
    hand_off: str,
    practice: Practice | None = None,
) -> str:
    """`practice` is for a study that is not launched, and so has stored no checks."""
    items = [item_texts(task_of(study), content) for content in contents]
    return _render(study, items, hand_off, _practice_of(study) if practice is None else practice)


def batch_template(study: Study, slots: int) -> str:
    """For MTurk's batch upload, which fills `${head_1}` and the like from each row of a file."""
    names = [*item_texts(task_of(study), study.items.get(number=1).content), "off"]
    blanks = [{name: f"${{{name}_{n}}}" for name in names} for n in range(1, slots + 1)]
    page = within_the_bmp(_render(study, blanks, BATCH_HAND_OFF, _practice_of(study), "${task}"))
    return re.sub(rf"\$(?=\{{(?!(({'|'.join(names)})_\d+|task)\}}))", "&#36;", page)


def _render(
    study: Study, items: list[dict[str, str]], hand_off: str, practice: Practice, marker: str = ""
) -> str:
    facts: dict[str, Any] = {
        "questions": [
            item_view(task_of(study), texts, suffix=f"_{n}") | {"off": texts.get("off", "")}
            for n, texts in enumerate(items, start=1)
        ],
        "examples": examples_of(study),
        "practice": _folded_away(study, practice),
        "hand_off": hand_off,
        "marker": marker,
        "style": _static("base.css") + _static("task.css"),
        "script": _static("self_contained.js"),
    }
    page = render_to_string("annotation/task/self_contained.html", page_facts(study) | facts)
    # MTurk's 64 KB leave no room for our own indentation, but a text keeps its line breaks.
    return re.sub(r"(?s)(<dd>.*?</dd>)|\n\s+", lambda found: found[1] or "\n", page)


def _practice_of(study: Study) -> Practice:
    if not study.plan.get("checks", {}).get("qualification"):
        return []
    return list(study.items.filter(role=Item.Role.QUALIFICATION).values_list("content", "expected"))


def _folded_away(study: Study, practice: Practice) -> list[dict[str, Any]]:
    """With no server to mark them, qualification items are shown with their answers folded away."""
    task = task_of(study)
    return [
        {
            "q": item_view(task, item_texts(task, shown)),
            "expected": expected_view(task, right or {}),
        }
        for shown, right in practice
    ]


@cache
def _static(name: str) -> str:
    return str((settings.STATICFILES_DIRS[0] / name).read_text("utf-8"))
