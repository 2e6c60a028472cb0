"""Which answers count, once that is no longer decided as they arrive.

An item's `taken` is its counted answers plus the places that leases, live assignments and fixed
tasks hold on it. A Tally works on those numbers in memory, under the study's lock.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db import connection
from django.db.models import F

from annotation.adaptive import Quotas, form_of
from annotation.crowd_fits import refit_if_stale
from annotation.models import Annotator, Answer, Assignment, Campaign, Item, Study
from worker.bulk import in_parts

State = Answer.State
BY_THEMSELVES = "by themselves"
_MOVABLE = (State.COUNTED, State.UNCONFIRMED, State.SURPLUS, State.EXCLUDED)


@dataclass
class Slot:
    id: int
    number: int
    content_hash: str
    quota: int  # none for a check
    taken: int
    more_taken: int = 0
    more_counted: int = 0


class Tally:
    def __init__(self, study: Study, campaign: Campaign | None) -> None:
        self._study, self._campaign = study, campaign
        self._by_number: dict[int, Slot] = {}
        self._by_id: dict[int, Slot] = {}
        self._new: list[Answer] = []
        self._moved: dict[int, str] = {}
        self._times_met: Counter[tuple[int, int]] = Counter()  # in the answers not yet saved
        self._counted: dict[int, int] = {}  # by annotator
        self._changed: set[int] = set()  # items whose quota may have to follow

    def slots(self, numbers: Sequence[int]) -> list[Slot]:
        self._load("number", [n for n in numbers if n not in self._by_number])
        return [self._by_number[number] for number in numbers]

    def hold(self, numbers: Sequence[int], places: int) -> None:
        """Take that many places on each item or, if negative, give them back."""
        for slot in self.slots(numbers) if places else ():
            slot.more_taken += places if slot.quota else 0
            if places < 0:
                self._changed.add(slot.id)

    def add(self, annotator: Annotator, answers: Sequence[Answer]) -> None:
        """New answers, to items of `slots`."""
        earlier = annotator.answers.filter(item__in=[answer.item_id for answer in answers])
        times_stored = Counter(earlier.values_list("item", flat=True))
        for answer in answers:
            met = annotator.pk, answer.item_id
            answer.repeat = times_stored[answer.item_id] + self._times_met[met]
            self._times_met[met] += 1
            if not answer.state:
                answer.state = State.SURPLUS if self._by_id[answer.item_id].quota else State.CHECK
        self._settle(annotator, answers)
        self._new += answers

    def recount(self, annotator: Annotator, assignment: Assignment | None = None) -> None:
        """After a change to the annotator, or to that one of their assignments."""
        if assignment and assignment.withdrawn and assignment.state in Assignment.CONFIRMED:
            if annotator.stage != Annotator.Stage.WITHDRAWN:
                self.withdraw(annotator, BY_THEMSELVES)
            return
        self._write()
        rows = assignment.answers if assignment else annotator.answers.select_related("assignment")
        answers = list(rows.filter(state__in=_MOVABLE).order_by("id"))
        self._load("id", [answer.item_id for answer in answers])
        self._settle(annotator, answers)

    def withdraw(self, annotator: Annotator, how: str) -> None:
        """For good. Their checks stay, as those bear on pay and are never published."""
        annotator.stage = Annotator.Stage.WITHDRAWN
        annotator.save(update_fields=["stage"])
        self._study.events.create(kind="withdrew", subject=annotator.pseudonym, text=how)
        self.recount(annotator)

    def use_what_is_paid_for(self) -> None:
        """An answer that came too late counts after all, if its item has room again."""
        self.flush()
        self._recount_spare(self._study.items.with_room().values("pk"))
        self.flush()

    def _recount_spare(self, items: Iterable[Any]) -> None:
        spare = Answer.objects.filter(
            item__in=items,
            state=State.SURPLUS,
            repeat=0,
            assignment__state__in=Assignment.CONFIRMED,
        )
        tasks = self._study.assignments.filter(pk__in=spare.values("assignment"))
        for task in tasks.select_related("annotator"):
            self.recount(task.annotator, task)

    def flush(self) -> None:
        self._write()
        while self._changed and (form := form_of(self._study)):
            if form == "strong" and self._campaign:
                refit_if_stale(self._study)
            changed, self._changed = self._changed, set()
            with connection.cursor() as cursor:
                quotas = Quotas(cursor, self._study).follow(changed)
            raised = [pk for pk, quota in quotas.items() if quota > self._by_id[pk].quota]
            for pk, quota in quotas.items():
                self._by_id[pk].quota = quota
            for some in in_parts(raised) if self._campaign else ():
                self._recount_spare(some)
            self._write()

    def _write(self) -> None:
        Answer.objects.bulk_create(self._new, batch_size=500)
        states, changes = defaultdict(list), defaultdict(list)
        for pk, state in self._moved.items():
            states[state].append(pk)
        for slot in self._by_id.values():
            if slot.more_taken or slot.more_counted:
                changes[slot.more_taken, slot.more_counted].append(slot.id)
                slot.taken += slot.more_taken
                slot.more_taken = slot.more_counted = 0
        for state, ids in states.items():
            for some in in_parts(ids):
                Answer.objects.filter(pk__in=some).update(state=state)
        for (taken, counted), ids in changes.items():
            for some in in_parts(ids):
                Item.objects.filter(pk__in=some).update(
                    taken=F("taken") + taken, counted=F("counted") + counted
                )
        self._new, self._moved = [], {}
        self._times_met.clear()

    def _load(self, column: str, values: list[int]) -> None:
        unknown = values if column == "number" else [v for v in values if v not in self._by_id]
        for some in in_parts(unknown):
            rows = self._study.items.filter(**{f"{column}__in": some}).order_by()
            for row in rows.values_list("id", "number", "content_hash", "quota", "taken"):
                slot = Slot(*row)
                self._by_id[slot.id] = self._by_number[slot.number] = slot

    def _settle(self, annotator: Annotator, answers: Sequence[Answer]) -> None:
        wanted = [(a, _deserved(annotator, a)) for a in answers if a.state in _MOVABLE]
        newcomers = [a for a, state in wanted if state == State.COUNTED != a.state]
        judged_elsewhere = self._judged_elsewhere(annotator, newcomers)
        for answer, state in wanted:
            if state == State.COUNTED != answer.state:
                slot = self._by_id[answer.item_id]
                has_room = slot.taken + slot.more_taken < slot.quota
                is_fresh = not answer.repeat and slot.content_hash not in judged_elsewhere
                if not (has_room and is_fresh and self._is_within_share(annotator)):
                    state = State.SURPLUS
            self._move(annotator, answer, state)

    def _move(self, annotator: Annotator, answer: Answer, state: str) -> None:
        if state == answer.state:
            return
        change = (state == State.COUNTED) - (answer.state == State.COUNTED)
        slot = self._by_id[answer.item_id]
        slot.more_taken += change
        slot.more_counted += change
        if change:
            self._changed.add(slot.id)
        if annotator.pk in self._counted:
            self._counted[annotator.pk] += change
        answer.state = state
        if answer.pk:
            self._moved[answer.pk] = state

    def _is_within_share(self, annotator: Annotator) -> bool:
        if self._campaign is None or not self._campaign.enforces_share:
            return True
        if annotator.pk not in self._counted:
            self._counted[annotator.pk] = annotator.answers.filter(state=State.COUNTED).count()
        return self._counted[annotator.pk] < self._campaign.per_annotator

    def _judged_elsewhere(self, annotator: Annotator, answers: Sequence[Answer]) -> set[str]:
        """Nobody counts for an item in both tasks, even if they slipped past the marketplace."""
        if not answers or not self._other_studies:
            return set()
        counted = Answer.objects.filter(
            annotator__study__in=self._other_studies,
            annotator__pseudonym=annotator.pseudonym,
            state=State.COUNTED,
        )
        return set(counted.values_list("item__content_hash", flat=True))

    @cached_property
    def _other_studies(self) -> list[int]:
        return (
            list(self._campaign.apart_from.values_list("pk", flat=True)) if self._campaign else []
        )


def _deserved(annotator: Annotator, answer: Answer) -> str:
    task = answer.assignment
    if annotator.stage == Annotator.Stage.WITHDRAWN or (task and task.withdrawn):
        return State.WITHDRAWN
    if task is None and answer.state == State.SURPLUS:
        return State.SURPLUS  # it came too late, whoever gave it
    if annotator.excluded or (task and task.state == Assignment.State.REJECTED):
        return State.EXCLUDED
    if task is None or task.state in Assignment.CONFIRMED:
        return State.COUNTED
    return State.UNCONFIRMED if task.state in Assignment.LIVE else State.SURPLUS
