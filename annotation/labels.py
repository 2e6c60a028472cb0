"""A few items' answers, and the labels that a report takes from them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from annotation import reuse
from annotation.models import Answer, Item, Study
from annotation.questions import scales_of, shown_texts, values_by_question
from tacomet.judgements import JudgedItem, Judgement, Judgements, Scale
from tacomet.report.blocks import duration


class Labelled(NamedTuple):
    question: str
    label: str  # empty while there is none
    answers: list[tuple[str, str]]  # each annotator's pseudonym, and what they said


class Judged(NamedTuple):
    shown: dict[str, str]
    questions: list[Labelled]
    wanted: int  # answers
    withdrawn: bool
    carried_from: Study | None  # whose answers these are, if not the study's own


def judged_items(study: Study, numbers: Iterable[int | None]) -> dict[int, Judged]:
    """By number."""
    items = list(
        study.items.filter(number__in=set(filter(None, numbers))).select_related("carried_from")
    )
    standing = {item: item for item in items} | reuse.originals_of(items)
    counted = Answer.objects.filter(item__in=list(standing.values()), state=Answer.State.COUNTED)
    scales, given = scales_of(study), defaultdict[int, list[Judgement]](list)
    for pk, who, stored in counted.order_by("id").values_list(
        "item", "annotator__pseudonym", "value"
    ):
        given[pk] += (
            Judgement(str(pk), who, *pair) for pair in values_by_question(scales, stored).items()
        )
    distinct = {item.pk: item for item in standing.values()}.values()
    judgements = Judgements(
        name=study.name,
        scales=scales,
        items=[JudgedItem(str(i.pk), {}, i.quota, settled_as=i.settled_as or {}) for i in distinct],
        answers=[answer for answers in given.values() for answer in answers],
        rows=[],
    )
    labels = {scale: _labels(judgements, scale) for scale in scales}
    return {
        item.number: Judged(
            shown=shown_texts(study, item.content),
            questions=[
                Labelled(
                    scale.name,
                    labels[scale].get(str(source.pk), ""),
                    [
                        (a.annotator, _said(scale, a.value))
                        for a in given[source.pk]
                        if a.question == scale.name
                    ],
                )
                for scale in scales
            ],
            wanted=source.quota,
            withdrawn=Item.Role.WITHDRAWN in (item.role, source.role),
            carried_from=None if source is item else item.carried_from,
        )
        for item, source in standing.items()
    }


def _labels(judgements: Judgements, scale: Scale) -> dict[str, str]:
    """By item. They come from the report's own routine, so the two cannot differ."""
    from tacomet.analysis import labelling  # deferred: numpy is slow to import
    from tacomet.analysis.coded import Coded

    if scale.kind == "text" or not judgements.answers:
        return {}
    coded = Coded(judgements, scale)
    by_panel, tied = labelling.headline(coded).by_panel, labelling.tied_panels(coded)
    labels = {}
    for panel, item in zip(range(0, len(by_panel), 2), judgements.items, strict=True):
        if coded.sizes[panel] and coded.classes:
            labels[item.key] = "tied" if tied[panel] else coded.classes[by_panel[panel].argmax()]
        elif coded.sizes[panel]:
            labels[item.key] = _said(scale, float(by_panel[panel]))
    return labels


def _said(scale: Scale, value: str | float) -> str:
    if isinstance(value, str):
        return value
    return duration(value) if scale.kind == "interval" else f"{value:g}"
