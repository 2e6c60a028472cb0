"""What is known of each annotator's work. It never reads a generation, a system or an interval."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from django.db.models import Q, QuerySet

from annotation.models import Annotator, Answer, Assignment, Item, Study
from annotation.questions import VALUE_AS_TEXT, item_length, task_of, values_reader
from annotation.tasks import as_entered
from tacomet.gold import passes
from tacomet.stats.flags import Flag, Work, agreement_flags, conduct_flags

State = Answer.State
TURNED_AWAY = "turned away"
_NO_WORK = ("waiting", "full", "paused", "closed")


def vouched_answers(study: Study, annotators: Sequence[Annotator] | None) -> QuerySet[Answer]:
    """Anyone could have given the others, under this annotator's platform id."""
    rows = study.answers if annotators is None else Answer.objects.filter(annotator__in=annotators)
    vouched = Q(assignment=None) | Q(assignment__state__in=Assignment.CONFIRMED)
    return rows.filter(vouched).exclude(state=State.WITHDRAWN)


def work_of(study: Study, annotators: Sequence[Annotator] | None = None) -> dict[int, Work]:
    """By annotator. With no annotators named, for all of them."""
    work: dict[int, Work] = defaultdict(lambda: Work(characters=item_length(study)))
    task = task_of(study)
    needed = [question for question in task.questions if not question.optional]
    keyed = [question for question in needed if question.kind != "text"] or needed

    @cache
    def keys_in(entered: str) -> str:
        each, _ = as_entered(task, entered)
        return ", ".join(each[question.name] for question in keyed)

    answers = vouched_answers(study, annotators)
    given = answers.exclude(state=State.CHECK).values_list("annotator", "state", "entered")
    for pk, state, entered in given.iterator(10_000):
        if state == State.REPORTED:
            work[pk].reported += 1
        else:
            work[pk].entered.append(keys_in(entered))
    checks = answers.filter(state=State.CHECK).exclude(item__role=Item.Role.QUALIFICATION)
    marked = checks.values_list("annotator", "item__role", "item__expected", "value")
    for pk, role, expected, value in marked:
        work[pk].checks.append(passed := passes(expected, value))
        work[pk].inattentive += role == Item.Role.ATTENTION and not passed
    if study.channel in ("link", ""):
        for pk, shown, answered in answers.values_list("annotator", "shown_at", "answered_at"):
            work[pk].seconds += [(answered - shown).total_seconds()] if answered > shown else []
    else:
        tasks = study.assignments.filter(state__in=Assignment.CONFIRMED, answered__gt=0)
        tasks = tasks if annotators is None else tasks.filter(annotator__in=annotators)
        for pk, seconds, number in tasks.values_list("annotator", "seconds", "answered"):
            work[pk].seconds += [] if seconds is None else [seconds / number]
    return work


def conduct(study: Study, work: Work) -> list[Flag]:
    return conduct_flags(task_of(study).questions, work)


def flags_of(study: Study, annotator: Annotator | None = None) -> dict[int, list[Flag]]:
    """By annotator: every flag, agreement among them."""
    only = None if annotator is None else [annotator]
    judged = vouched_answers(study, only).filter(state__in=[State.COUNTED, State.EXCLUDED])
    beside = Answer.objects.filter(item__in=judged.values("item")) if annotator else study.answers
    counted = beside.filter(state=State.COUNTED)
    questions, values_in = task_of(study).questions, values_reader(study)
    by_item: dict[tuple[int, str], dict[int, Any]] = defaultdict(dict)
    for item, pk, stored in counted.values_list("item", "annotator", VALUE_AS_TEXT).iterator(
        10_000
    ):
        for name, value in values_in(stored).items():
            by_item[item, name][pk] = value
    pairs = defaultdict(list)
    for item, pk, stored in judged.values_list("item", "annotator", VALUE_AS_TEXT).iterator(10_000):
        for name, value in values_in(stored).items():
            others = [v for other, v in by_item[item, name].items() if other != pk]
            pairs[pk, name].append((value, others))
    flags: dict[int, list[Flag]] = defaultdict(list)
    for pk, work in work_of(study, only).items():
        apart = [
            f"{question.name}: " * (len(questions) > 1) + flag.evidence
            for question in questions
            for flag in agreement_flags(question, pairs[pk, question.name])
        ]
        flags[pk] = conduct(study, work) + [Flag("agreement", "; ".join(apart))] * bool(apart)
    return flags


def was_offered_nothing(assignment: Assignment) -> bool:
    refusals = assignment.study.events.filter(kind=TURNED_AWAY, subject=assignment.remote_id)
    return not assignment.items and refusals.filter(text__in=_NO_WORK).exists()
