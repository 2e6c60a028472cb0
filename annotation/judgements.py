"""A stored study as the plain data that the statistics read."""

from collections.abc import Sequence

from annotation import reuse
from annotation.adaptive import is_adaptive
from annotation.campaigns.books import campaign_of
from annotation.models import Answer, Study
from annotation.questions import (
    VALUE_AS_TEXT,
    scales_of,
    shown_texts,
    values_by_question,
    values_reader,
)
from annotation.record import record_of
from annotation.systems import generation_rows
from annotation.table_studies import TABLE, table_rows
from tacomet.judgements import JudgedItem, Judgement, Judgements, Row, Spent

State = Answer.State


def judgements_of(study: Study, rows: Sequence[Row] | None = None) -> Judgements:
    """With all of its rows, unless others are given."""
    scales, items = scales_of(study), _items(study)
    names = dict(study.annotators.values_list("id", "pseudonym"))
    values_in = values_reader(study)
    answers = [
        Judgement(str(number), annotator, question, value, excluded, source)
        for number, annotator, stored, excluded, source in reuse.carried_answers(study)
        for question, value in values_by_question(scales, stored).items()
    ]
    given = study.answers.filter(state__in=[State.COUNTED, State.EXCLUDED]).order_by("id")
    answers += [
        Judgement(items[item].key, names[annotator], question, value, state == "excluded")
        for item, annotator, text, state in given.values_list(
            "item", "annotator", VALUE_AS_TEXT, "state"
        )
        if not items[item].withdrawn
        for question, value in values_in(text).items()
    ]
    return Judgements(
        name=study.name,
        scales=scales,
        items=list(items.values()),
        answers=answers,
        rows=_rows(study) if rows is None else rows,
        adaptive=is_adaptive(study),
        earlier_systems=_earlier_systems(study),
        spent=_spent(study),
        record=record_of(study),
    )


def _items(study: Study) -> dict[int, JudgedItem]:
    """By id. Checks come after the items, and are left out."""
    originals = dict(reuse.originals(study))
    stored = study.items.filter(number__lte=study.item_count)
    items = {}
    for pk, number, content, quota, role, settled in stored.values_list(
        "id", "number", "content", "quota", "role", "settled_as"
    ):
        original = originals.get(number)
        items[pk] = JudgedItem(
            key=str(number),
            shown=shown_texts(study, content),
            quota=0 if role == "carried" else quota,
            withdrawn="withdrawn" in (role, original and original.role),
            settled_as=settled or {},
            carried_as=(original and original.settled_as) or {},
        )
    return items


def _rows(study: Study) -> list[Row]:
    return table_rows(study) if study.task == TABLE else list(generation_rows(study).values())


def _spent(study: Study) -> Spent | None:
    campaign = campaign_of(study)
    if campaign is None or not campaign.pays:
        return None
    return Spent(campaign.paid + campaign.promised, campaign.currency)


def _earlier_systems(study: Study) -> list[str]:
    first = study
    while first.reuses:
        first = first.reuses
    return [] if first is study else list(dict.fromkeys(row.system for row in _rows(first)))
