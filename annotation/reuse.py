"""Reading the answers that a study carries over from earlier ones.

They are never copied, so an exclusion or a withdrawal there takes effect here.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from annotation.models import Annotator, Answer, Item, Study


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


def numbers_carried(study: Study, source: Study) -> dict[str, int]:
    """By content hash."""
    items = study.items.filter(carried_from=source).exclude(role=Item.Role.WITHDRAWN)
    return dict(items.values_list("content_hash", "number"))


def originals(study: Study) -> Iterator[tuple[int, Item]]:
    """The number of each item that carries answers, with the earlier item that has them."""
    for source in sources_of(study):
        numbers = numbers_carried(study, source)
        for item in source.items.filter(quota__gt=0).defer("content").iterator(10_000):
            if item.content_hash in numbers:
                yield numbers[item.content_hash], item


def originals_of(items: Sequence[Item]) -> dict[Item, Item]:
    """For a few of a study's items: the earlier ones whose answers stand for them in a figure."""
    carrying = {(i.carried_from_id, i.content_hash): i for i in items if i.carried_from_id}
    earlier = Item.objects.filter(
        study__in={study for study, _ in carrying},
        content_hash__in={key for _, key in carrying},
        quota__gt=0,
        counted__gt=0,
    )
    found = ((carrying.get((i.study_id, i.content_hash)), i) for i in earlier)
    return {item: original for item, original in found if item}


def carried_answers(study: Study) -> list[CarriedAnswer]:
    """In the order given. Each item has those of one crowd: the first that judged it."""
    carried = []
    for source in sources_of(study):
        numbers = numbers_carried(study, source)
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


def reuse_facts(study: Study) -> dict[str, Any]:
    """For a status or a methods section, as JSON. Empty if the study reuses nothing."""
    if not (earlier := study.original.reuses):
        return {}
    asked, kept = study.items.to_buy(), study.items.filter(role=Item.Role.CARRIED)
    numbers = set(kept.values_list("number", flat=True))
    carried = [(n, item.counted, item.quota) for n, item in originals(study) if n in numbers]
    sources = sources_of(study)
    earlier_people = Annotator.objects.filter(study__in=sources).values("pseudonym")
    overlap = asked.filter(in_overlap=True).count()
    return {
        "study": earlier.name,
        "sources": [source.name for source in sources],
        "new_items": asked.count() - overlap,
        "overlap_items": overlap,
        "carried_items": len(numbers),
        "carried_answers": sum(answers for _, answers, _ in carried),
        "share_saved": round(len(numbers) / max(len(numbers) + asked.count(), 1), 3),
        # They have lost an answer in their own study since the launch of this one.
        "incomplete_carried_items": sum(answers < quota for _, answers, quota in carried),
        # On a link nobody is known from one study to the next.
        "returning_annotators": None
        if study.channel in ("", "link")
        else study.annotators.filter(pseudonym__in=earlier_people, answered__gt=0).count(),
    }
