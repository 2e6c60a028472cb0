"""An annotator's place in a study, on a link or in a paid task. Used under the study's lock."""

import json
from abc import ABC, abstractmethod
from functools import cached_property

from django.db.models import F
from django.utils import timezone

from annotation import checks, evidence
from annotation.campaigns.books import Books
from annotation.campaigns.submissions import new_answer
from annotation.counting import Tally
from annotation.exclusions import exclude_by_rule, withdraw_answers
from annotation.models import Annotator, Answer, Assignment, Study
from annotation.pool import Participant, Pool, Shown
from annotation.tasks import Reply

Stage = Annotator.Stage


def shown_item(study: Study, number: int) -> Shown:
    pk, group, content = study.items.values_list("id", "group", "content").get(number=number)
    return Shown(pk, number, group, json.dumps(content))


def record_check(annotator: Annotator, item: Shown, task: str, reply: Reply | None) -> None:
    now = timezone.now()
    annotator.answers.create(
        study_id=annotator.study_id,
        item_id=item.id,
        question=task,
        value=reply.value if reply else "",
        entered=reply.entered if reply else "",
        state=Answer.State.CHECK if reply else Answer.State.REPORTED,
        shown_at=now,
        answered_at=now,
    )


class Seat(ABC):
    study: Study
    pseudonym: str
    completion_code = ""

    @property
    @abstractmethod
    def annotator(self) -> Annotator: ...

    @property
    @abstractmethod
    def stage(self) -> str: ...

    @abstractmethod
    def move(self, stage: Stage) -> None: ...

    @abstractmethod
    def progress(self) -> tuple[int, int]:
        """Answered, and of how many. Checks are in both, or the bar would give them away."""

    @abstractmethod
    def unanswered(self, number: int) -> Shown | None:
        """That item, if it was shown and still awaits its answer."""

    @abstractmethod
    def record(self, item: Shown, reply: Reply | None) -> None:
        """No reply is a report."""

    @abstractmethod
    def upcoming(self) -> Shown | str:
        """An item, or why there is none."""

    @abstractmethod
    def withdraw(self) -> None: ...


class LinkSeat(Seat):
    def __init__(self, study: Study, pool: Pool, who: Participant, pseudonym: str) -> None:
        self.study, self._pool, self._who, self.pseudonym = study, pool, who, pseudonym
        self.completion_code = who.completion_code

    @cached_property
    def annotator(self) -> Annotator:
        return self.study.annotators.get(pk=self._who.id)

    @property
    def stage(self) -> str:
        too_late = self._pool.state == Study.State.CLOSED
        preparing = self._who.stage in (Stage.INSTRUCTIONS, Stage.QUALIFYING)
        return Stage.WORKING if too_late and preparing else self._who.stage

    def move(self, stage: Stage) -> None:
        self._pool.move(self._who, stage)

    def progress(self) -> tuple[int, int]:
        study, planned = self.study, checks.planned(self.study)
        most = min(study.items_to_ask, study.plan["options"]["per_annotator"] or study.item_count)
        most += min(len(planned["mixed"]), most // planned["every"] + 1) if planned["mixed"] else 0
        return self._who.answered + self._who.checks_answered, most

    def _due_check(self) -> int | None:
        who = self._who
        return checks.due_check(self.study, self.pseudonym, who.answered, who.checks_answered)

    def unanswered(self, number: int) -> Shown | None:
        if number > self.study.item_count and number == self._due_check():
            return shown_item(self.study, number)
        return self._who.unanswered.get(number)

    def record(self, item: Shown, reply: Reply | None) -> None:
        if item.number <= self.study.item_count:
            self._pool.record(self._who, item.number, reply)
            return
        annotator = self.annotator
        record_check(annotator, item, self.study.task, reply)
        annotator.checks_answered = self._who.checks_answered = self._who.checks_answered + 1
        annotator.save(update_fields=["checks_answered"])
        if self._pool.state != Study.State.CLOSED:
            tally = Tally(self.study, None)
            exclude_by_rule(
                tally, annotator, evidence.work_of(self.study, [annotator])[annotator.pk]
            )
            tally.flush()
            self._who.excluded = annotator.excluded

    def upcoming(self) -> Shown | str:
        if (number := self._due_check()) and not self._pool.ending_for(self._who):
            return shown_item(self.study, number)
        return self._pool.next_for(self._who)

    def withdraw(self) -> None:
        self._pool.let_go(self._who)
        self._who.stage = Stage.WITHDRAWN
        tally = Tally(self.study, None)
        withdraw_answers(tally, self.annotator, "by themselves")
        tally.flush()


class PaidSeat(Seat):
    """A task that was begun can be finished, whatever has become of the study or of its hold."""

    def __init__(self, books: Books, assignment: Assignment) -> None:
        self.study, self._books, self.assignment = books.study, books, assignment
        assignment.study = books.study
        self.pseudonym = assignment.annotator.pseudonym

    @property
    def annotator(self) -> Annotator:
        return self.assignment.annotator

    @property
    def stage(self) -> str:
        stage = self.annotator.stage
        is_over = self.assignment.state in Assignment.CONFIRMED or not self.assignment.items
        return Stage.WORKING if is_over and stage != Stage.WITHDRAWN else stage

    def move(self, stage: Stage) -> None:
        if stage != Stage.STOPPED:  # a paid task is stopped by returning it
            self.annotator.stage = stage
            self.annotator.save(update_fields=["stage"])
        if stage == Stage.UNQUALIFIED:
            self._let_go()

    def progress(self) -> tuple[int, int]:
        return self.assignment.answered, len(self.assignment.items)

    def _next_number(self) -> int | None:
        task = self.assignment
        is_over = task.answered >= len(task.items) or task.state in Assignment.CONFIRMED
        return None if is_over else task.items[task.answered]

    def unanswered(self, number: int) -> Shown | None:
        return shown_item(self.study, number) if number == self._next_number() else None

    def record(self, item: Shown, reply: Reply | None) -> None:
        task, tally = self.assignment, self._books.tally
        tally.slots([item.number])
        tally.add(self.annotator, [new_answer(task, item.id, reply)])
        task.answered, task.shown_at = task.answered + 1, timezone.now()
        task.complete = task.answered == len(task.items)
        if task.complete and task.state == Assignment.State.WORKING:
            task.state = Assignment.State.SAVED
        task.save(update_fields=["answered", "complete", "shown_at", "state"])
        Annotator.objects.filter(pk=task.annotator_id).update(answered=F("answered") + 1)

    def upcoming(self) -> Shown | str:
        if number := self._next_number():
            return shown_item(self.study, number)
        return "saved" if self.assignment.complete and not self.is_received else "sent"

    @property
    def is_received(self) -> bool:
        return self.assignment.state in Assignment.CONFIRMED

    def withdraw(self) -> None:
        """Finished work is still paid."""
        withdraw_answers(self._books.tally, self.annotator, "by themselves")
        if not self.assignment.complete:
            self._let_go()
        self._books.wake()

    def _let_go(self) -> None:
        if self.assignment.state in Assignment.LIVE:
            self._books.move(self.assignment, Assignment.State.LAPSED)
