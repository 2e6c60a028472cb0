"""Reading the answers that a study carries over from earlier ones.

They are never copied, so an exclusion or a withdrawal there takes effect here.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from annotation.models import Answer, Item, Study


class CarriedAnswer(NamedTuple):
    item_number: int  # in the study that carries it
    pseudonym: str
    value: Any  # as stored
    excluded: bool  # in its own study
    source: str  # that study's name


def sources_of(study: Study) -> list[Study]:
    """The studies whose crowds gave the answers that it carries, oldest first."""
    if study.reuses_id is None:
        return []
    return list(Study.objects.filter(pk__in=study.items.values("carried_from")).order_by("id"))


def _numbers_carried(study: Study, source: Study) -> dict[str, int]:
    """By content hash."""
    items = study.items.filter(carried_from=source).exclude(role=Item.Role.WITHDRAWN)
    return dict(items.values_list("content_hash", "number"))


def originals(study: Study) -> Iterator[tuple[int, Item]]:
    """The number of each item that carries answers, with the earlier item that has them."""
    for source in sources_of(study):
        numbers = _numbers_carried(study, source)
        for item in source.items.filter(quota__gt=0).defer("content").iterator(10_000):
            if item.content_hash in numbers:
                yield numbers[item.content_hash], item


def carried_answers(study: Study) -> list[CarriedAnswer]:
    """In the order given. Each item has those of one crowd: the first that judged it."""
    carried = []
    for source in sources_of(study):
        numbers = _numbers_carried(study, source)
        answers = source.answers.filter(
            state__in=[Answer.State.COUNTED, Answer.State.EXCLUDED], repeat=0
        ).exclude(item__role=Item.Role.WITHDRAWN)
        rows = answers.order_by("id").values_list(
            "item__content_hash", "annotator__pseudonym", "value", "state"
        )
        carried += [
            CarriedAnswer(numbers[key], who, value, state == Answer.State.EXCLUDED, source.name)
            for key, who, value, state in rows.iterator(10_000)
            if key in numbers
        ]
    return carried


def carried_quotas(study: Study) -> dict[int, int]:
    """By item number, how many carried answers it has when none is missing."""
    return {number: item.quota for number, item in originals(study)}
