"""An annotator's place in a study, on a link or in a paid task. Used under the study's lock."""

import json
from abc import ABC, abstractmethod
from functools import cached_property

from django.db.models import F, Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotation import checks, evidence
from annotation.campaigns.books import Books
from annotation.campaigns.submissions import new_answer
from annotation.counting import BY_THEMSELVES, Tally
from annotation.exclusions import exclude_by_rule
from annotation.models import Annotator, Answer, Assignment, Study
from annotation.pool import Participant, Pool, Shown
from annotation.tasks import Reply

Stage = Annotator.Stage
ASKED_TO_WITHDRAW = "asked_to_withdraw"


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

    def label(self, number: int) -> str:
        """What a form calls an item. Its number would tell a check from the rest."""
        if not checks.planned(self.study)["mixed"]:
            return str(number)
        digest = salted_hmac("item", f"{self.pseudonym} {number}", algorithm="sha256").digest()
        return str(int.from_bytes(digest[:6]))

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
    def unanswered(self, label: str) -> Shown | None:
        """The item of that label, if it was shown and still awaits its answer."""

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

    def unanswered(self, label: str) -> Shown | None:
        for number, item in self._who.unanswered.items():
            if self.label(number) == label:
                return item
        check = self._due_check()
        return shown_item(self.study, check) if check and self.label(check) == label else None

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
        tally.withdraw(self.annotator, BY_THEMSELVES)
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
        if stage in (Stage.WITHDRAWN, Stage.REVOKED):
            return stage
        if self.assignment.withdrawn:
            return ASKED_TO_WITHDRAW
        return Stage.WORKING if self.is_received or not self.assignment.items else stage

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

    def unanswered(self, label: str) -> Shown | None:
        number = self._next_number()
        return shown_item(self.study, number) if number and self.label(number) == label else None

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
        """Finished work is still paid.

        Anyone who knows a platform id can open a task under it. So until the marketplace says that
        this task is theirs, it speaks for none of their others.
        """
        task, tally = self.assignment, self._books.tally
        worth = Q(state__in=Assignment.LIVE + Assignment.CONFIRMED) | Q(complete=True)
        if self.is_received or not self.annotator.assignments.filter(worth).exclude(pk=task.pk):
            tally.withdraw(self.annotator, BY_THEMSELVES)
        else:
            task.withdrawn = True
            task.save(update_fields=["withdrawn"])
            self.study.events.create(
                kind="asked to withdraw", subject=self.pseudonym, text=str(task)
            )
            tally.recount(self.annotator, task)
        if not task.complete:
            self._let_go()
        self._books.wake()

    def _let_go(self) -> None:
        if self.assignment.state in Assignment.LIVE:
            self._books.move(self.assignment, Assignment.State.LAPSED)
