"""Reading a study: how far it is, and its answers as a table."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from operator import itemgetter
from typing import Any

from django.db.models import Count, F, Q, Sum
from django.utils import timezone

from annotation.annotators import names_on_platforms
from annotation.campaigns.books import campaign_of
from annotation.campaigns.selectors import describe_campaign
from annotation.models import Annotator, Answer, Assignment, Item, Study
from annotation.questions import scales_of, task_of, values_by_question
from annotation.reuse import numbers_carried, sources_of
from annotation.tasks import as_entered
from tacomet.tables import Cell
from tacomet.tasks import PRESETS


@dataclass(frozen=True)
class Status:
    items: int
    answers: int
    complete_items: int
    answers_wanted: int
    unconfirmed_answers: int
    excluded_answers: int
    surplus_answers: int
    annotators: int
    answering_now: int

    @property
    def complete(self) -> bool:
        return self.complete_items == self.items


def status_of(study: Study) -> Status:
    others = study.answers.exclude(state=Answer.State.COUNTED).order_by()
    by_state = Counter(dict(others.values_list("state").annotate(Count("id"))))
    working = study.assignments.filter(state=Assignment.State.WORKING)
    return Status(
        **study.items.to_buy().aggregate(
            items=Count("id"),
            answers=Sum("counted", default=0),
            answers_wanted=Sum("quota", default=0),
            complete_items=Count("id", filter=Q(counted=F("quota"))),
        ),
        unconfirmed_answers=by_state[Answer.State.UNCONFIRMED],
        excluded_answers=by_state[Answer.State.EXCLUDED],
        surplus_answers=by_state[Answer.State.SURPLUS],
        annotators=study.annotators.filter(answered__gt=0).count(),
        answering_now=study.leases.filter(expires_at__gt=timezone.now()).count() + working.count(),
    )


def describe(study: Study) -> dict[str, Any]:
    about: dict[str, Any] = {"name": study.name, "task": study.task, "state": study.state}
    about["url"] = study.invite_url
    about["url_expires_at"] = study.invite_expires_at and study.invite_expires_at.isoformat()
    campaign = campaign_of(study)
    channel = describe_campaign(campaign) if campaign else {"channel": study.channel or None}
    return about | asdict(status_of(study)) | {"simulated": study.simulated} | channel


def is_full(study: Study) -> bool:
    has_room = study.items.with_room().exists()
    return not has_room and not study.leases.exclude(expires_at=None).exists()


def answer_columns(study: Study) -> tuple[str, ...]:
    """A table's own columns get a prefix, since one may well be named `question` or `answer`."""
    task, is_preset = task_of(study), study.task in PRESETS
    shown = task.columns if is_preset else [f"shown_{column}" for column in task.columns]
    hidden = ("first_system", "second_system", "side_a") if task.compares else ("system",)
    return (
        *("item", "annotator", "answer", "entered", *shown, "question", "state"),
        *(
            "shown_at",
            "answered_at",
            "completion_code",
            "simulated",
            *(() if is_preset else hidden),
        ),
    )


def answers_table(
    study: Study, *, everything: bool = False, platform_ids: bool = False
) -> Iterator[tuple[Cell, ...]]:
    """The answers that count or, with `everything`, all to its items that were not withdrawn.

    Each question that was answered has a row. An earlier study's have the state `carried`.
    """
    sources = sources_of(study)
    annotators = Annotator.objects.filter(study__in=[study, *sources])
    names = names_on_platforms(study, annotators) if platform_ids else {}
    return _answer_rows(study, sources, names, everything=everything)


def _answer_rows(
    study: Study, sources: list[Study], names: dict[str, str], *, everything: bool
) -> Iterator[tuple[Cell, ...]]:
    State = Answer.State
    states = [State.COUNTED, *[State.UNCONFIRMED, State.SURPLUS, State.EXCLUDED] * everything]
    rows = heapq.merge(  # items are in the order of their hashes in every study
        *(_carried_rows(study, source, with_overlap=everything) for source in sources),
        _stored_rows(study, states, "item__number"),
        key=itemgetter(0),
    )
    task, scales, systems = task_of(study), scales_of(study), _systems_by_item(study)
    columns = task.columns
    for number, who, stored, typed, shown, state, *moments, code in rows:
        entered, side_a = as_entered(task, typed)
        values, texts = values_by_question(scales, stored), [shown[column] for column in columns]
        times = (moment.isoformat(timespec="milliseconds") for moment in moments)
        hidden = (*systems[number], side_a) if task.compares else systems.get(number, ())[:1]
        rest = state, *times, code, study.simulated, *hidden
        for name, text in entered.items():
            yield number, names.get(who, who), values[name], text, *texts, name, *rest


def _stored_rows(study: Study, states: Sequence[str], key: str) -> Iterator[tuple[Any, ...]]:
    answers = study.answers.filter(state__in=states).exclude(item__role=Item.Role.WITHDRAWN)
    rows = answers.order_by("item__number", "id").values_list(
        *(key, "annotator__pseudonym", "value", "entered", "item__content"),
        *("state", "shown_at", "answered_at", "annotator__completion_code"),
    )
    return rows.iterator(10_000)


def _carried_rows(study: Study, source: Study, *, with_overlap: bool) -> Iterator[tuple[Any, ...]]:
    """Without the overlap's, each item has the answers of one crowd."""
    numbers = numbers_carried(study, source)
    again = set(study.items.filter(in_overlap=True).values_list("number", flat=True))
    for row in _stored_rows(source, [Answer.State.COUNTED], "item__content_hash"):
        if (number := numbers.get(row[0])) and (with_overlap or number not in again):
            yield number, *row[1:5], "carried", *row[6:]


def _systems_by_item(study: Study) -> dict[int, tuple[str, ...]]:
    """Of a table: each item's systems, and those of its second side, in step."""
    rows = study.original.table_rows.exclude(item_number=None)
    sides: dict[int, dict[tuple[str, str], None]] = defaultdict(dict)
    for number, system, rival in rows.values_list("item_number", "system", "rival"):
        sides[number or 0][system, rival] = None
    return {n: tuple(map("; ".join, zip(*each, strict=True))) for n, each in sides.items()}


def answer_sums(studies: Iterable[Study]) -> dict[int, tuple[int, int]]:
    """By study: the answers given, and those wanted."""
    # Not a join, which would sort every item together with its study's whole plan.
    items = Item.objects.filter(study__in=[study.pk for study in studies]).order_by()
    wanted = Sum("quota", filter=~Q(role__in=[Item.Role.CARRIED, Item.Role.WITHDRAWN]), default=0)
    given = Sum("counted", filter=~Q(role=Item.Role.WITHDRAWN), default=0)
    return {pk: (a, b) for pk, a, b in items.values_list("study").annotate(a=given, b=wanted)}
