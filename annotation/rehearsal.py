"""Answering a copy of a study with simulated annotators, to try everything after it for free.

They do not read. For an interval they scatter around what the item's outputs were given, and
otherwise around a random answer. So their figures say nothing about a system's quality.
"""

import math
import random
from collections import defaultdict
from itertools import chain, count
from statistics import fmean
from typing import Any

from accounts import stored
from annotation.annotators import enrol
from annotation.building import copy_of
from annotation.models import Study
from annotation.pool import Shown, locked_pool
from annotation.questions import task_of
from annotation.selectors import status_of
from annotation.tasks import SWAPPED, Reply, read_reply
from tacomet.errors import InputError
from tacomet.intervals import SECONDS_IN
from tacomet.simulated import Control, careful_fields, hidden_for
from worker.bulk import hidden
from worker.kinds import JobKind
from worker.models import Job
from worker.running import Publish, Run
from worker.services import request_job

REHEARSE = JobKind("rehearse", "annotation.rehearsal.rehearse", Job.Queue.DEFAULT)

_ITEM_SPREAD = 3.0  # the standard deviation of the natural log of seconds
_ANSWERS_IN_A_TRANSACTION = 50


def request_rehearsal(study: Study) -> Job:
    if study.simulated:
        raise InputError(f"{study.name} is itself a rehearsal, of {study.original.name}.")
    return request_job(study.project, REHEARSE, f"Rehearse {study.name}", {"study_id": study.pk})


def rehearse(run: Run, study_id: int) -> Publish:
    study = Study.objects.get(pk=study_id)
    copy = copy_of(study, "rehearsal")
    copy.state = Study.State.OPEN
    with hidden(copy):
        _answer_everything(run, copy, _Crowd(study))

    def publish() -> dict[str, Any]:
        copy.state = Study.State.CLOSED
        return stored.summary(stored.publish(copy))

    return publish


def _answer_everything(run: Run, copy: Study, crowd: _Crowd) -> None:
    """Through the same pool as people, one annotator after another. Quotas may rise meanwhile."""
    wanted, given = status_of(copy).answers_wanted, 0
    pseudonyms = (f"simulated-{number}" for number in count(1))
    who = None
    while given < wanted:
        with locked_pool(copy, crowd.random) as pool:
            for _ in range(min(_ANSWERS_IN_A_TRANSACTION, wanted - given)):
                if who and isinstance(shown := pool.next_for(who), Shown):
                    pool.record(who, shown.number, crowd.reply(shown.number))
                    given += 1
                else:
                    enrol(copy, pseudonym := next(pseudonyms))
                    who = pool.participant(pseudonym)
        if given == wanted:
            wanted = status_of(copy).answers_wanted
        run.advance("Simulating annotators", given, wanted)


class _Crowd:
    def __init__(self, study: Study) -> None:
        self.random = random.Random(study.plan["options"]["seed"])
        self._task = task_of(study)
        self._logs = defaultdict(list)
        for number, seconds in chain(
            study.sources.values_list("item_number", "generation__seconds"),
            study.table_rows.values_list("item_number", "given_seconds"),
        ):
            self._logs[number].append(math.log(seconds or SECONDS_IN["hour"]))
        self._hidden: dict[tuple[int, str], float] = {}

    def reply(self, number: int) -> Reply:
        """What the form would send, read as a person's form is."""
        form = {SWAPPED: self.random.choice(["yes", "no"])}
        for question in self._task.questions:
            if (key := (number, question.name)) not in self._hidden:
                self._hidden[key] = self._draw(number, question.kind)
            control = Control(question.kind, question.values, question.low, question.high)
            fields = careful_fields(control, self._hidden[key], self.random)
            form |= {self._task.prefix(question) + name: text for name, text in fields.items()}
        return read_reply(self._task, form)

    def _draw(self, number: int, kind: str) -> float:
        if kind != "interval":
            return self.random.random()
        return hidden_for(math.exp(self.random.gauss(fmean(self._logs[number]), _ITEM_SPREAD)))
