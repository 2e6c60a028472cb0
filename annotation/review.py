"""What a researcher reviews. It shows no system, no given interval and no result."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet

from annotation import evidence
from annotation.campaigns.bonuses import PAID_BY_BONUS
from annotation.models import Annotator, Answer, Assignment, Bonus, Item, Note, Study
from annotation.notes import REPORTS
from annotation.presenting import item_texts
from annotation.questions import scales_of, shown_texts, task_of, values_by_question
from annotation.stamps import OfStudy
from annotation.tasks import as_entered
from tacomet.gold import expectations, passes
from tacomet.money import as_decimal
from tacomet.stats.flags import Flag

State = Assignment.State
_ASKS_TO_WITHDRAW = (
    "They asked to withdraw, on a task that the marketplace has not confirmed as theirs. "
    "Unless you doubt that it was them, withdraw their other answers."
)


@dataclass(frozen=True)
class Case:
    annotator: Annotator
    flags: list[Flag]
    tasks: list[Assignment]  # those that wait for a decision
    asks_to_withdraw: bool

    @property
    def notes(self) -> list[str]:
        troubles = dict.fromkeys(filter(None, map(trouble_with, self.tasks)))
        return [*troubles, *[_ASKS_TO_WITHDRAW] * self.asks_to_withdraw]

    def as_json(self) -> dict[str, Any]:
        return {
            "annotator": self.annotator.pseudonym,
            "excluded": self.annotator.excluded,
            "flags": dict(self.flags),
            "tasks": [task.pk for task in self.tasks],
            "notes": self.notes,
        }


def trouble_with(task: Assignment) -> str:
    if task.problem:
        return task.problem
    if task.state not in Assignment.CONFIRMED:
        lost = "Every answer is saved, but the marketplace has not confirmed the task."
        return lost if task.complete else ""
    if evidence.was_offered_nothing(task):
        return "They came when there was no work, and submitted all the same."
    if not task.answered:
        return "They submitted, but we have no answers from them."
    return "" if task.complete else f"They answered {task.answered} of {len(task.items)} items."


def undecided(study: Study) -> QuerySet[Assignment]:
    held = Q(state=State.SUBMITTED, screened=True) if study.channel != "file" else Q(pk=None)
    lost = Assignment.UNCONFIRMED & ~Q(problem=PAID_BY_BONUS)
    return study.assignments.filter(held | lost, decision="")


@dataclass(frozen=True)
class EveryFlag(OfStudy):
    def work_out(self) -> list[Any]:
        return [(pk, *flag) for pk, own in evidence.flags_of(self.subject).items() for flag in own]


def cases(study: Study, every_flag: Iterable[Any] | None = None) -> list[Case]:
    """Those with a flag, an exclusion or undecided work. Whoever waits for pay comes first."""
    flags, tasks = defaultdict(list), defaultdict(list)
    for pk, *flag in EveryFlag(study.pk).work_out() if every_flag is None else every_flag:
        flags[pk].append(Flag(*flag))
    for task in undecided(study):
        tasks[task.annotator_id].append(task)
    asking = set(
        study.assignments.filter(Assignment.ASKS_TO_WITHDRAW).values_list("annotator", flat=True)
    )
    found = [
        Case(each, flags[each.pk], tasks[each.pk], each.pk in asking)
        for each in study.annotators.all()
        if flags[each.pk] or tasks[each.pk] or each.excluded or each.pk in asking
    ]
    return sorted(found, key=lambda case: not any(t.state == State.SUBMITTED for t in case.tasks))


def reported_items(study: Study) -> list[dict[str, Any]]:
    notes = study.notes.filter(kind__in=REPORTS).order_by()
    times = dict(notes.values_list("item").annotate(Count("annotator", distinct=True)))
    items = study.items.filter(Q(pk__in=notes.values("item")) | Q(role=Item.Role.WITHDRAWN))
    rows = [
        item_texts(task_of(study), item.content)
        | {"number": item.number, "role": item.role, "reports": times.get(item.pk, 0)}
        | {"is_check": not item.quota, "shown": shown_texts(study, item.content)}
        for item in items
    ]
    return sorted(rows, key=lambda row: -row["reports"])


def waiting_tasks(study: Study, annotators: Sequence[Annotator]) -> QuerySet[Assignment]:
    """Those annotators' undecided work or, with none named, all that was submitted."""
    which = Q(annotator__in=annotators) if annotators else Q(state=State.SUBMITTED)
    return undecided(study).filter(which)


def describe_review(study: Study) -> dict[str, Any]:
    flagged = Bonus.objects.filter(campaign__study=study, state=Bonus.State.FLAGGED)
    comments = study.notes.filter(kind=Note.Kind.COMMENT)
    return {
        "annotators": [case.as_json() for case in cases(study)],
        "flagged_bonuses": [
            {"id": pk, "amount": str(as_decimal(amount)), "submission": remote, "problem": problem}
            for pk, amount, remote, problem in flagged.values_list(
                "id", "amount", "assignment__remote_id", "problem"
            )
        ],
        "reported_items": reported_items(study),
        "comments": [
            {"annotator": who, "text": text}
            for who, text in comments.values_list("annotator__pseudonym", "text")
        ],
        "simulated": study.simulated,
    }


class Shown(NamedTuple):
    shown: dict[str, str]
    answer: Answer
    given: list[str]  # a line for each question
    beside: list[str]  # the others' answers, or what a check expects
    passed: bool | None  # for a check


def with_context(study: Study, answers: list[Answer]) -> list[Shown]:
    """Each answer beside the others' to that item, or beside what a check expects."""
    task, by_item = task_of(study), defaultdict(list)
    for each in Answer.objects.filter(item__in=[a.item_id for a in answers], state="counted"):
        by_item[each.item_id].append((each.annotator_id, _readable(study, each)))
    rows = []
    for answer in answers:
        passed = None
        beside = [given for who, given in by_item[answer.item_id] if who != answer.annotator_id]
        if answer.state == Answer.State.CHECK and (expected := answer.item.expected):
            passed, rights = passes(expected, answer.value), expectations(task, expected)
            beside = [{q.name: right.get("text") or right["answer"] for q, right in rights}]
        shown, given = shown_texts(study, answer.item.content), [_readable(study, answer)]
        rows.append(Shown(shown, answer, _lines(study, given), _lines(study, beside), passed))
    return rows


def _readable(study: Study, answer: Answer) -> dict[str, str]:
    """As entered, but a preference names the side, since A is not the same for everyone."""
    task = task_of(study)
    entered, _ = as_entered(task, answer.entered)
    for question in task.questions:
        if question.kind == "preference" and question.name in entered:
            side = values_by_question(scales_of(study), answer.value)[question.name]
            entered[question.name] = str(side)
    return entered


def _lines(study: Study, answers: list[dict[str, str]]) -> list[str]:
    names = [question.name for question in task_of(study).questions]
    listed = {name: ", ".join(each[name] for each in answers if name in each) for name in names}
    return [f"{name}: " * (len(names) > 1) + text for name, text in listed.items() if text]
