"""The replies that a project has had from one engine, and what one piece of work has cost."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import Max, Q, QuerySet

from accounts.models import Project
from generation.building.engines import Engine, identity_of
from generation.building.models import Charge, Correspondent, Reply
from tacomet.building.options import AskingOptions
from tacomet.building.prices import Usage, exactly, total
from tacomet.building.questions import Answer, Question
from tacomet.hashing import hash_value
from tacomet.tables import UNSTORABLE
from worker.models import Job
from worker.recovery import recover_lost_jobs
from worker.running import Run
from worker.transactions import turn_to_write

_KEYS_IN_A_QUERY = 500


class Ledger:
    def __init__(self, project: Project, engine: Engine, options: AskingOptions, work: str) -> None:
        self._options, self._work = options, work
        self._project, self._identity = project, identity_of(engine)
        self._own = Q(correspondent__project=project, correspondent__identity=self._identity)

    @cached_property
    def _correspondent(self) -> Correspondent:
        """Only for writing, so that an estimate changes nothing."""
        rows = Correspondent.objects
        return rows.get_or_create(project=self._project, identity=self._identity)[0]

    def wait_for_turn(self, run: Run) -> None:
        """Two jobs at once would pay twice for the questions they share, and share a rate limit."""
        while other := self._take_turn(run.job):
            run.advance(f"Waiting for job {other}, which asks the same model", 0, 0)
            time.sleep(0.2)
            recover_lost_jobs()

    @transaction.atomic
    def _take_turn(self, job: Job) -> int | None:
        row = Correspondent.objects.select_for_update(no_key=True).get(pk=self._correspondent.pk)
        if row.job and row.job != job and row.job.state == Job.State.RUNNING:
            return row.job.pk
        row.job = job
        row.save()
        return None

    def stored_answers(self, questions: Iterable[Question]) -> dict[Question, Answer]:
        """A reply that was cut off does not count once more tokens are allowed."""
        found: dict[Question, Answer] = {}
        remaining = iter(questions)
        replies = Reply.objects.filter(self._own).exclude(
            ending="cut_off", max_tokens__lt=self._options.max_tokens
        )
        while chunk := {self._key(q): q for q in islice(remaining, _KEYS_IN_A_QUERY)}:
            rows: Any = replies.filter(question__in=chunk).values_list("question", "text", "ending")
            found |= {chunk[key]: Answer(text, ending) for key, text, ending in rows}
        return found

    def spent(self) -> int:
        return sum(self._charges().values_list("cost", flat=True))

    def overrun(self) -> Usage:
        """The furthest that the service has billed past a request's bound, in any run."""
        furthest = self._charges().aggregate(
            input=Max("input_overrun", default=0), output=Max("output_overrun", default=0)
        )
        return Usage(**furthest)

    def bill(self) -> dict[str, Any]:
        """Over every run of this work. `cost` includes `unanswered_cost`."""
        charges = list(self._charges())
        lost = [charge for charge in charges if not charge.answered]
        usage = total([Usage(charge.input, charge.output) for charge in charges if charge.answered])
        return {
            "requests": len(charges),
            "input": usage.input,
            "output": usage.output,
            "cost": exactly(sum(charge.cost for charge in charges)),
            "unanswered": len(lost),
            "unanswered_cost": exactly(sum(charge.cost for charge in lost)),
        }

    @contextmanager
    def writing(self) -> Iterator[None]:
        with turn_to_write(), transaction.atomic():
            yield

    def reserve(self, most: Usage) -> Charge:
        return self._correspondent.charges.create(
            work=self._work, cost=self._options.cost(most), **most._asdict()
        )

    def settle(self, charge: Charge, usage: Usage | None, overrun: Usage) -> None:
        """With no usage reported, the charge stays at the most that it could be."""
        if usage is not None:
            charge.input, charge.output, charge.cost = *usage, self._options.cost(usage)
        charge.input_overrun, charge.output_overrun = overrun
        charge.answered = True
        charge.save()

    def keep(self, answers: Mapping[Any, Answer]) -> None:
        replies = [
            Reply(
                correspondent=self._correspondent,
                question=self._key(question),
                text=UNSTORABLE.sub("\ufffd", answer.text),
                ending=answer.ending,
                max_tokens=self._options.max_tokens,
            )
            for question, answer in answers.items()
        ]
        Reply.objects.bulk_create(
            replies,
            update_conflicts=True,
            unique_fields=["correspondent", "question"],
            update_fields=["text", "ending", "max_tokens"],
        )

    def _charges(self) -> QuerySet[Charge]:
        return Charge.objects.filter(self._own, work=self._work)

    def _key(self, question: Question) -> str:
        return hash_value([question, self._options.temperature])
