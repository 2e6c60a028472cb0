"""Simulated people who take the open places in both practice markets and do the task pages."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, count
from typing import Literal
from urllib.parse import parse_qs, urlsplit

import httpx

from annotation.practice.mturk.records import Visit as HitVisit
from annotation.practice.pages import Page, Unreachable, fetch, new_browser
from annotation.practice.people import ID_PREFIX, AnswerKey, Person
from annotation.practice.prolific.records import Visit as StudyVisit
from annotation.practice.server import PracticeServer
from annotation.practice.wire import Refused

log = logging.getLogger(__name__)

Outcome = Literal["submitted", "dropped out", "no work", "broken"]

_IDLE_SECONDS, _LONGEST_REST = 0.2, 30.0
_MOST_PAGES_WITHOUT_PROGRESS = 10
_MOST_DROPOUTS_IN_A_ROW = 25


@dataclass
class _Task:
    place: str  # a HIT or a study
    kind: str  # a HIT type or a study
    person: Person
    visit: HitVisit | StudyVisit
    newcomer: bool


class Crowd:
    def __init__(
        self,
        server: PracticeServer,
        *,
        seed: int = 0,
        dropout: float = 0.2,
        careless: float = 0.05,
        answer_key: AnswerKey | None = None,
    ) -> None:
        self.dropout, self.careless, self.answer_key = dropout, careless, answer_key
        self.people: dict[str, Person] = {}
        self.outcomes: Counter[Outcome] = Counter()
        self._mturk, self._prolific, self._seed = server.mturk, server.prolific, seed
        self._numbers = count(self._last_number() + 1)
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._regulars: list[Person] = []  # MTurk workers between HITs
        self._lengths: dict[str, int] = {}  # the items in the last finished task of each kind
        self._rests: dict[str, float] = {}  # until when a place is left alone
        self._letdowns: Counter[str] = Counter()
        self._dropouts: Counter[str] = Counter()

    def work_until_idle(self) -> int:
        """Returns how many tasks were submitted. A place that had no work is tried once a call."""
        with self._lock:
            self._rests.clear()
            self._dropouts.clear()
        submitted = 0
        with new_browser() as browser:
            while task := self._take(now=-math.inf):
                submitted += self._work(browser, task, pause=0) == "submitted"
        return submitted

    @contextmanager
    def running(
        self,
        threads: int = 4,
        pause: float = 0.0,
        browsers: Callable[[], httpx.Client] = new_browser,
    ) -> Iterator[Crowd]:
        """Tasks in hand when the block ends are returned."""
        with ThreadPoolExecutor(threads, "crowd") as pool:
            working = [pool.submit(self._keep_working, pause, browsers()) for _ in range(threads)]
            try:
                yield self
            finally:
                self._stopping.set()
                pool.shutdown()
                self._stopping.clear()
        for each in working:
            each.result()

    def _keep_working(self, pause: float, browser: httpx.Client) -> None:
        with browser:
            while not self._stopping.is_set():
                if task := self._take(time.monotonic()):
                    self._work(browser, task, pause)
                else:
                    self._stopping.wait(_IDLE_SECONDS)

    def _take(self, now: float) -> _Task | None:
        with self._lock:
            for place in chain(self._prolific.open_studies(), self._mturk.open_hits()):
                if self._rests.get(place, now) > now:
                    continue
                try:
                    if place in self._mturk.hits:
                        return self._accept(place)
                    person = self._newcomer()
                    return _Task(place, place, person, self._prolific.start(place, person.id), True)
                except Refused:
                    self._rest(place)
        return None

    def _accept(self, hit_id: str) -> _Task:
        kind = self._mturk.hits[hit_id].type_id
        for person in self._regulars.copy():
            try:
                visit = self._mturk.accept(hit_id, person.id)
            except Refused as refusal:
                if refusal.code == "NotQualified":
                    self._regulars.remove(person)
            else:
                self._regulars.remove(person)
                return _Task(hit_id, kind, person, visit, False)
        person = self._newcomer()
        return _Task(hit_id, kind, person, self._mturk.accept(hit_id, person.id), True)

    def _newcomer(self) -> Person:
        person = Person(next(self._numbers), self._seed, self.careless, self.answer_key)
        self.people[person.id] = person
        return person

    def _work(self, browser: httpx.Client, task: _Task, pause: float) -> Outcome:
        outcome: Outcome = "broken"
        try:
            outcome = self._go_through(browser, task, pause)
        except (Unreachable, Refused) as trouble:
            log.warning("%s gave up on %s: %s", task.person.id, task.place, trouble)
        finally:
            if outcome != "submitted":
                self._leave(task, outcome)
        with self._lock:
            self._learn(task, outcome)
        return outcome

    def _go_through(self, browser: httpx.Client, task: _Task, pause: float) -> Outcome:
        person, visit, seconds, stalled = task.person, task.visit, 0.0, 0
        patience = math.inf
        if person.random.random() < self.dropout:
            patience = person.random.randrange(self._lengths.get(task.kind) or 1)
        done: set[tuple[str, ...]] = set()
        page = fetch(browser, visit.url)
        while form := page.forms.get("task"):
            if self._stopping.wait(pause) or (form.items and len(done) >= patience):
                return "dropped out"
            fields, before = dict(form.fields), len(done)
            for item in form.items:
                if not item.asked or not item.texts:
                    raise Unreachable("an item lacks its texts or its inputs")
                fields |= person.answer(item)
                seconds += person.seconds(item)
                done.add((fields.get("item", item.asked[0].suffix), *item.texts))
            if isinstance(visit, HitVisit) and not self._mturk.hits[visit.hit_id].external_url:
                self._mturk.submit(visit, fields | {"assignmentId": visit.assignment_id}, seconds)
                return "submitted"
            stalled = 0 if len(done) > before else stalled + 1
            if stalled > _MOST_PAGES_WITHOUT_PROGRESS:
                raise Unreachable("the pages go round in a circle")
            page = fetch(browser, form.action, fields)
        if done:
            self._lengths[task.kind] = len(done)
        return self._hand_off(visit, page, seconds)

    def _hand_off(self, visit: HitVisit | StudyVisit, page: Page, seconds: float) -> Outcome:
        # Told to the market directly, because no browser can say how long it pretended to take.
        if isinstance(visit, HitVisit) and (form := page.forms.get("hand-off")):
            if "assignmentId" not in form.fields or len(form.fields) < 2:
                raise Refused("the hand-off needs assignmentId and one more field")
            self._mturk.submit(visit, form.fields, seconds)
        elif isinstance(visit, StudyVisit) and page.hand_off_link is not None:
            codes = parse_qs(urlsplit(page.hand_off_link).query).get("cc")
            self._prolific.complete(visit, codes[0] if codes else None, seconds)
        else:
            return "no work"
        return "submitted"

    def _leave(self, task: _Task, outcome: Outcome) -> None:
        with suppress(Refused):  # its time may have run out already
            if isinstance(task.visit, HitVisit):
                self._mturk.abandon(task.visit)  # to a requester, a time-out looks the same
            elif outcome == "dropped out" and task.person.random.random() < 0.3:
                self._prolific.time_out(task.visit)
            else:
                self._prolific.abandon(task.visit)

    def _learn(self, task: _Task, outcome: Outcome) -> None:
        """Only someone who submitted comes back for more."""
        self.outcomes[outcome] += 1
        if outcome == "submitted":
            del self._letdowns[task.place], self._dropouts[task.place]
            task.person.hits_left -= 1
            if isinstance(task.visit, HitVisit) and task.person.hits_left:
                self._regulars.append(task.person)
        elif outcome == "dropped out":
            self._dropouts[task.place] += 1
            if self._dropouts[task.place] >= _MOST_DROPOUTS_IN_A_ROW:
                self._rest(task.place)
        elif outcome == "broken" or task.newcomer:  # a regular may only have reached their limit
            self._rest(task.place)

    def _rest(self, place: str) -> None:
        self._letdowns[place] += 1
        rest = min(2.0 ** min(self._letdowns[place], 10), _LONGEST_REST)
        self._rests[place] = time.monotonic() + rest

    def _last_number(self) -> int:
        """The markets may remember an earlier crowd."""
        with self._mturk.change():  # the two share their lock
            ids = [assignment.worker_id for assignment in self._mturk.assignments.values()]
            ids += [person for _, person in self._prolific.by_participant]
        numbers = (each.removeprefix(ID_PREFIX) for each in ids if each.startswith(ID_PREFIX))
        return max((int(number) for number in numbers if number.isdecimal()), default=0)
