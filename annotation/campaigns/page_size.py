"""The largest self-contained page that a study could come to need.

It is measured before the launch, since neither the channel nor a task's size can change later.
"""

import heapq
from collections.abc import Iterable, Sequence
from html import escape

from annotation.channels.mturk_xml import html_question
from annotation.checks import USUAL_EVERY, checks_in_a_task
from annotation.models import Campaign
from annotation.presenting import item_texts
from annotation.questions import task_of
from annotation.self_contained import task_page
from tacomet.gold import Check
from tacomet.tasks import Content


def largest_page(campaign: Campaign, size: int, checks: Sequence[Check], hand_off: str) -> str:
    study = campaign.study
    task = task_of(study)

    def bytes_of(content: Content) -> int:
        return len(html_question(escape("".join(item_texts(task, content).values()))).encode())

    def largest(number: int, contents: Iterable[Content]) -> list[Content]:
        return heapq.nlargest(number, contents, key=bytes_of)

    practice = [(c.content, c.expected) for c in checks if c.use == "qualification"]
    mixed = [check.content for check in checks if check.use != "qualification"]
    slots = checks_in_a_task(size, len(mixed), campaign.terms.check_every or USUAL_EVERY)
    items = study.items.filter(quota__gt=0).values_list("content", flat=True).iterator(10_000)
    return task_page(study, largest(size, items) + largest(slots, mixed), hand_off, practice)
