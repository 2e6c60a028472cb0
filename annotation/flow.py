"""From what an annotator has sent to the page that they see next, the same on every channel."""

from collections.abc import Mapping
from typing import Any

from annotation import checks, notes
from annotation.models import Annotator, Item
from annotation.pool import Shown
from annotation.presenting import is_swapped
from annotation.questions import task_of
from annotation.seats import ASKED_TO_WITHDRAW, Seat, record_check, shown_item
from annotation.tasks import UnusableReply, read_reply
from tacomet.gold import passes

Page = tuple[str, dict[str, Any]]  # a template's name and what it shows
Stage = Annotator.Stage
_GONE = (Stage.WITHDRAWN, ASKED_TO_WITHDRAW)


def ending(reason: str, seat: Seat | None = None) -> Page:
    facts = {"code": seat.completion_code, "progress": seat.progress()} if seat else {}
    return "ending", {"reason": reason} | facts


def advance(seat: Seat, form: Mapping[str, str]) -> Page:
    """Safe to repeat: what was saved before is not saved again."""
    step = form.get("step")
    if seat.stage == Stage.REVOKED:
        return ending(Stage.REVOKED)
    if step == "withdraw" and seat.stage not in _GONE:
        seat.withdraw()
    if seat.stage in (*_GONE, Stage.UNQUALIFIED):
        return ending(seat.stage, seat)
    if step == "start":
        seat.move(
            Stage.QUALIFYING if checks.planned(seat.study)["qualification"] else Stage.WORKING
        )
    elif step in ("stop", "decline"):
        seat.move(Stage.STOPPED)
    elif step == "comment":
        notes.comment(seat.annotator, form.get("text", ""))
    if seat.stage == Stage.INSTRUCTIONS:
        return "instructions", {}
    page = (_qualify(seat, form) if seat.stage == Stage.QUALIFYING else None) or _work(seat, form)
    page[1]["commented"] = step == "comment"
    if item := page[1].get("item"):
        page[1]["swapped"] = is_swapped(seat.study, seat.pseudonym, item.number)
        page[1]["label"] = seat.label(item.number)
    return page


def _answered_label(form: Mapping[str, str]) -> str:
    return form.get("item", "") if form.get("step") in ("answer", "report") else ""


def _again(item: Shown, form: Mapping[str, str], error: UnusableReply) -> dict[str, Any]:
    return {"item": item, "problems": error.problems, "form": form}


def _work(seat: Seat, form: Mapping[str, str]) -> Page:
    if (label := _answered_label(form)) and (item := seat.unanswered(label)):
        if form["step"] == "answer":
            try:
                seat.record(item, read_reply(task_of(seat.study), form))
            except UnusableReply as error:
                return "item", _again(item, form, error) | {"progress": seat.progress()}
        elif form.get("report") in notes.REPORTS:
            seat.record(item, None)
            notes.new_note(seat.annotator, form["report"], form.get("text", ""), item.id).save()
    upcoming = seat.upcoming()
    if isinstance(upcoming, Shown):
        return "item", {"item": upcoming, "progress": seat.progress()}
    return ending(upcoming, seat)


def _qualify(seat: Seat, form: Mapping[str, str]) -> Page | None:
    """Each answer gets feedback. Two right in three pass, and then there is no page to show."""
    study, numbers = seat.study, checks.planned(seat.study)["qualification"]
    given = seat.annotator.answers.filter(item__role=Item.Role.QUALIFICATION)
    marks = [passes(*row) for row in given.values_list("item__expected", "value")]
    if len(marks) == len(numbers):
        if 3 * sum(marks) >= 2 * len(marks):
            seat.move(Stage.WORKING)
            return None
        seat.move(Stage.UNQUALIFIED)
        return ending(Stage.UNQUALIFIED, seat)
    item = shown_item(study, numbers[len(marks)])
    facts = {"item": item, "practice": {"number": len(marks) + 1, "count": len(numbers)}}
    if _answered_label(form) != seat.label(item.number):
        return "item", facts
    try:
        reply = read_reply(task_of(study), form)
    except UnusableReply as error:
        return "item", facts | _again(item, form, error)
    record_check(seat.annotator, item, study.task, reply)
    expected = study.items.values_list("expected", flat=True).get(number=item.number) or {}
    return "feedback", facts | {"expected": expected, "is_right": passes(expected, reply.value)}
