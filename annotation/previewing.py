"""A study that is still being made: an annotator's page, and what the whole would cost."""

from typing import Any

from annotation import adaptive, carrying
from annotation.campaigns.tariff import usual_quote
from annotation.channels import DEFAULT_MARKETPLACE
from annotation.making import Draft
from annotation.presenting import examples_of, item_texts, item_view, page_facts
from annotation.questions import task_of
from tacomet.errors import InputError


def preview_of(draft: Draft, *, with_references: bool = False) -> dict[str, Any]:
    """References would have to be stored to be counted, so they are taken as one more system."""
    study = draft.study
    adaptive.check_questions(study)
    carrying.join(study)
    contents = {tuple(e.content.items()): e.content for e in draft.entries if e.content}
    if not contents:
        raise InputError("Every generation is blank, so there is nothing to ask about.")
    items, options = len(contents), study.plan["options"]
    if with_references:
        items += len(draft.entries) // len({entry.systems for entry in draft.entries})
    task = task_of(study)
    return page_facts(study) | {
        "q": item_view(task, item_texts(task, next(iter(contents.values())))),
        "examples": examples_of(study),
        "quote": usual_quote(study, DEFAULT_MARKETPLACE, items),
        "is_upper_bound": with_references or bool(options["reuse"] or options["adaptive"]),
        "warnings": draft.warnings,
    }
