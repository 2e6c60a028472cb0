"""Asking a remote service many questions at once, under a cap.

Threads only make the calls. This one decides and writes: a charge for the most that a request can
cost is committed before it leaves, and its reply is committed, with the true cost, as it arrives.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from generation.building.ledger import Ledger
from generation.building.models import Charge
from generation.building.pace import Pace, backoff
from generation.building.service import Answered, Failed, Rejected, Service, Throttled
from tacomet.building.options import AskingOptions
from tacomet.building.prices import Usage, as_cost, rounded_up, total
from tacomet.building.questions import Question
from tacomet.errors import InputError, TacometError
from worker.running import Run

TRIES = 5
_LOOK_SECONDS = 0.05
_MOST_CHARACTERS = 10_000  # in a request: under DeepL's 128 KiB even as escaped JSON
_KEPT = "The replies so far are kept, and will not be paid for again."


@dataclass(eq=False)
class _Request:
    questions: list[Question]
    most: Usage
    failures: int = 0
    not_before: float = 0.0
    sent_at: float = 0.0


class Dispatcher:
    def __init__(self, run: Run, service: Service, ledger: Ledger, options: AskingOptions) -> None:
        self._run, self._service, self._ledger, self._options = run, service, ledger, options
        self._pace = Pace(options)
        self._spent = ledger.spent()  # with what is reserved
        self._overrun = ledger.overrun()
        self._waiting: deque[_Request] = deque()
        self._resting: list[_Request] = []  # failed, and to be sent again
        self._flying: dict[_Request, Charge] = {}
        self._landed: SimpleQueue[tuple[_Request, Answered | Exception]] = SimpleQueue()
        self._done = self._skipped_in_a_row = 0

    def ask(self, questions: Sequence[Question], phase: str, done: int) -> None:
        """Return once the ledger has a reply to each, but for those that are skipped."""
        self._waiting.extend(self._requests(questions))
        self._done, count = done, done + len(questions)
        try:
            while self._waiting or self._resting or self._flying:
                self._run.advance(phase, self._done, count)
                self._send()
                self._react(self._store_landed())
        except KeyboardInterrupt:  # a second Ctrl-C does not wait
            raise
        except BaseException as stop:
            while self._flying:  # they are paid for, whatever has stopped the job
                self._store_landed()
            if isinstance(stop, TacometError) and self._done:
                raise type(stop)(f"{stop} {_KEPT}") from None
            raise

    def _requests(self, questions: Sequence[Question]) -> Iterator[_Request]:
        request = _Request([], Usage())
        for question in questions:
            most = question.most(self._options.max_tokens)
            is_full = len(request.questions) == self._service.questions_at_once
            if request.questions and (
                is_full or request.most.input + most.input > _MOST_CHARACTERS
            ):
                yield request
                request = _Request([], Usage())
            request.questions.append(question)
            request.most = total([request.most, most])
        if request.questions:
            yield request

    def _send(self) -> None:
        leaving: dict[_Request, Usage] = {}
        while not self._pace.wait() and (request := self._next(len(leaving))):
            most = total([request.most, self._overrun])
            cost, cap = self._options.cost(most), self._options.cap
            if cap is not None and self._spent + cost > as_cost(cap):
                if self._flying or leaving:
                    break  # their true cost will leave more room
                raise InputError(
                    f"The cap of {cap:.2f} does not cover the next request: "
                    f"{rounded_up(self._spent)} is spent. To go on, ask for the same work with a "
                    "higher cap."
                )
            (self._resting if request in self._resting else self._waiting).remove(request)
            leaving[request] = most
            self._spent += cost
            self._pace.sent()
        if not leaving:
            return
        with self._ledger.writing():
            self._run.hold_claim()
            charges = {request: self._ledger.reserve(most) for request, most in leaving.items()}
        for request, charge in charges.items():
            request.sent_at = time.monotonic()
            threading.Thread(target=self._call, args=[request], daemon=True).start()
            self._flying[request] = charge

    def _next(self, leaving: int) -> _Request | None:
        room = self._pace.window - len(self._flying) - leaving
        due = (request for request in self._resting if request.not_before <= time.monotonic())
        if room > 0 and (request := next(due, None)):
            return request
        # A resting request keeps its place, so an outage does not run through all the others.
        return self._waiting[0] if self._waiting and room > len(self._resting) else None

    def _call(self, request: _Request) -> None:
        try:
            self._landed.put((request, self._service.call(request.questions)))
        except Exception as error:
            self._landed.put((request, error))

    def _store_landed(self) -> list[tuple[_Request, Answered | Exception]]:
        try:
            patience = min(self._pace.wait() or _LOOK_SECONDS, _LOOK_SECONDS)
            landed = [self._landed.get(timeout=patience)]
        except Empty:
            return []
        landed += [self._landed.get() for _ in range(self._landed.qsize())]
        charges = [self._flying.pop(request) for request, _ in landed]
        with self._ledger.writing():
            for (request, outcome), charge in zip(landed, charges, strict=True):
                self._store(request, outcome, charge)
        return landed

    def _store(self, request: _Request, outcome: Answered | Exception, charge: Charge) -> None:
        if isinstance(outcome, Answered):
            self._spent -= charge.cost
            self._ledger.keep(dict(zip(request.questions, outcome.answers, strict=True)))
            self._allow_for_overrun(request, outcome)
            self._ledger.settle(charge, outcome.usage, self._overrun)
            self._spent += charge.cost
            self._done += len(request.questions)
        elif isinstance(outcome, Throttled | TacometError) or (
            isinstance(outcome, Failed) and not outcome.maybe_billed
        ):
            self._spent -= charge.cost
            charge.delete()

    def _react(self, landed: list[tuple[_Request, Answered | Exception]]) -> None:
        for request, outcome in landed:
            if isinstance(outcome, Answered):
                self._pace.answered()
                self._skipped_in_a_row = 0
            elif isinstance(outcome, Throttled):
                self._pace.throttled(request.sent_at, outcome.seconds)
                self._waiting.appendleft(request)
            elif isinstance(outcome, Failed):
                self._after_failure(request, outcome)
            elif isinstance(outcome, Rejected) and self._done:  # so the settings are not at fault
                self._after_failure(request, Failed(outcome.cause, maybe_billed=False))
            else:
                raise outcome

    def _allow_for_overrun(self, request: _Request, reply: Answered) -> None:
        billed = zip(reply.usage or Usage(), request.most, self._overrun, strict=True)
        overrun = Usage(*(max(used - most, before) for used, most, before in billed))
        if any(overrun) and not any(self._overrun):
            self._run.log("The service billed more than a request allowed, so more is set aside.")
        self._overrun = overrun

    def _after_failure(self, request: _Request, failure: Failed) -> None:
        request.failures += 1
        if request.failures < TRIES:
            request.not_before = time.monotonic() + backoff(request.failures)
            self._resting.append(request)
            return
        self._skipped_in_a_row += 1
        is_down = self._skipped_in_a_row > self._options.parallel
        if is_down or not self._options.skip_failures:
            advice = "" if is_down or not self._done else ", or set skip_failures"
            raise TacometError(
                f"The service failed {TRIES} times on a request: {failure}. Try later{advice}."
            )
        self._done += len(request.questions)
