"""One fault after another, while simulated annotators and a researcher carry on."""

import logging
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain, count
from statistics import median
from typing import Any

import httpx
from django.db import DatabaseError, InterfaceError, connection
from django.db.models import Count, F, Q, QuerySet
from stack import Stack
from stack.servers import ROOT

from annotation.models import Answer, Assignment, Bonus, Campaign, Posting, Study
from annotation.practice.crowd import Crowd
from annotation.practice.pages import Unreachable, fetch
from annotation.practice.people import Person
from annotation.practice.server import PracticeServer
from annotation.practice_key import AnswerKey
from generation.models import TrainedModel
from survival import promises
from survival.injecting import Fault, dealt, kinds_of_fault
from survival.researcher import FINETUNE, Researcher
from survival.rig import Rig
from survival.witness import Witness
from tacomet import client
from tacomet.errors import TacometError
from worker.models import Job, LogLine

_FAULT_SECONDS = (1.0, 3.0)
_SECONDS_A_PAGE = 0.2
_MOST_SECONDS_TO_RECOVER = 300
_MAKE_A_TINY_MODEL = (
    "import sys, tests.support.tiny_models as m; m.save_causal('gpt2', sys.argv[1])"
)


def run_trial(lab: Stack, rig: Rig, *, faults: int, seed: int) -> dict[str, dict[str, Any]]:
    """With `faults` at 0, one of each kind."""
    logging.disable(logging.WARNING)  # the simulated people's complaints
    chance, witness = random.Random(seed), Witness(seed)
    token = _prepare(lab)
    with ExitStack() as ending:
        market = ending.enter_context(PracticeServer(port=lab.practice.port))
        market.prolific.balance = market.mturk.balance = 10**9
        wire = httpx.HTTPTransport(verify=lab.tls())
        api = ending.enter_context(client.Lab(lab.url, token, transport=wire))
        researcher = Researcher(api, lab.folder)
        trial = _Trial(lab, market, witness, researcher)
        ending.enter_context(_again_and_again(researcher.look_after_everything, trial.setbacks))
        kinds = kinds_of_fault(lab, rig, chance, market=market.faults, annotators=witness)
        crowd = Crowd(market, seed=seed, answer_key=AnswerKey())
        people = (Person(number, seed, 0, None) for number in count())
        with (
            crowd.running(6, _SECONDS_A_PAGE, witness.browser),
            _again_and_again(lambda: _answer_by_link(lab, witness, next(people)), trial.setbacks),
        ):
            trial.wait_for(
                "a finetune under way",
                Job.objects.filter(kind="train", state="running", done__gt=0).exists,
            )
            for kind in dealt(list(kinds), faults or len(kinds), chance):
                trial.inject(kind, kinds[kind], chance.uniform(*_FAULT_SECONDS))
            if faults:
                trial.lose_a_host()
        trial.wind_up()
        return trial.figures()


def _prepare(lab: Stack) -> str:
    """A tiny base model, and one undisturbed finetune of it for the others to equal."""
    untrained = lab.folder / "untrained"
    making = [sys.executable, "-c", _MAKE_A_TINY_MODEL, str(untrained)]
    subprocess.run(making, cwd=ROOT, check=True, capture_output=True)
    rows = ROOT / "experiments" / "starter" / "model-written-train.jsonl"
    lab.call("data", "import", rows, "--name", "data")
    lab.call("train", "--data", "data", "--base", untrained, "--name", "base", "--epochs", 1)
    options = (f"--{name.replace('_', '-')}={value}" for name, value in FINETUNE.items())
    lab.call("train", "--data", "data", "--base", "base", "--name", "undisturbed", *options)
    return str(lab.call("token", "faults", "--role", "owner")["token"])


@contextmanager
def _again_and_again(action: Callable[[], None], setbacks: Counter[str]) -> Iterator[None]:
    finished = threading.Event()

    def repeat() -> None:
        while not finished.wait(0.5):
            try:
                action()
            except (DatabaseError, InterfaceError, TacometError, Unreachable) as error:
                if (cause := str(error).partition("\n")[0][:120]) not in setbacks:
                    print(f"Tried again after: {cause}", file=sys.stderr)
                setbacks[cause] += 1
                connection.close()

    (thread := threading.Thread(target=repeat, daemon=True)).start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def _answer_by_link(lab: Stack, witness: Witness, person: Person) -> None:
    if study := Study.objects.filter(channel="link", state=Study.State.OPEN).first():
        with witness.browser() as browser:
            page = fetch(browser, f"{lab.web.url}{study.invite_path}?key={study.invite_key}")
            for _ in range(person.hits_left):
                if form := page.forms.get("task"):
                    time.sleep(_SECONDS_A_PAGE)
                    given = person.answer(form.items[0]) if form.items else {}
                    page = fetch(browser, form.action, form.fields | given)
            if form := page.forms.get("task"):
                fetch(browser, form.action, {"step": "stop"})


class _Trial:
    def __init__(
        self, lab: Stack, market: PracticeServer, witness: Witness, researcher: Researcher
    ) -> None:
        self._lab, self._market, self._witness, self._researcher = lab, market, witness, researcher
        self.setbacks: Counter[str] = Counter()
        self._injected: Counter[str] = Counter()
        self._broken: dict[str, str] = {}  # with the fault after which it was first seen
        self._recoveries: list[float] = []
        self._seconds_to_take_over: int | None = None
        self._jobs, self._started, self._last = promises.JobWatch(), time.monotonic(), "none"

    def inject(self, kind: str, fault: Fault, seconds: float) -> None:
        self._injected[kind] += 1
        self._last = f"fault {self._injected.total()}, {kind}"
        with fault():
            time.sleep(seconds)
        undone = time.monotonic()
        self._restart_what_is_down()
        answers, before = self._witness.acknowledged, len(self._witness.acknowledged)
        self.wait_for("a paid answer", lambda: any(each.is_paid for each in answers[before:]))
        self._recoveries.append(time.monotonic() - undone)
        self._check()
        said = f"{before:,} answers, {self._recoveries[-1]:.0f} s to recover"
        print(f"{self._last}: {said}, broken: {[*self._broken][:3]}", file=sys.stderr)

    def lose_a_host(self) -> None:
        """One that does not come back, so that only its silence tells the other worker."""
        self._last = "the loss of a host"
        training = Job.objects.filter(kind="train", state=Job.State.RUNNING, done__gt=0)
        self.wait_for("a finetune under way", lambda: training.filter(done__lt=F("total") / 2))
        job = training.get()
        [host] = [each for each in self._lab.workers if each.name == job.host]
        self._lab.workers.remove(host)
        host.kill()
        began, moved = time.monotonic(), Job.objects.filter(pk=job.pk, attempt__gt=job.attempt)
        self.wait_for("another host to take the finetune over", moved.exists)
        self._seconds_to_take_over = round(time.monotonic() - began)
        self._check()

    def _restart_what_is_down(self) -> None:
        for part in self._lab.parts:
            if not part.is_running:
                part.start()

    def wait_for(self, what: str, has_come: Callable[[], object]) -> None:
        deadline = time.monotonic() + _MOST_SECONDS_TO_RECOVER
        while time.monotonic() < deadline:
            self._restart_what_is_down()  # PostgreSQL stops itself when its log has no room
            with suppress(DatabaseError, InterfaceError):
                if has_come():
                    return
            connection.close_if_unusable_or_obsolete()
            time.sleep(0.2)
        self._broken.setdefault(f"waited in vain for {what}", self._last)

    def _check(self, *, is_over: bool = False) -> None:
        def look() -> bool:
            for breach in chain(
                promises.answers_are_kept(self._witness.acknowledged[:]),
                promises.quotas_hold(),
                promises.money_is_right(self._market, is_over=is_over),
                self._jobs.jobs_move(),
                (
                    f"crashed: {why}"
                    for why in list(self._researcher.failures)
                    if "traceback" in why
                ),
            ):
                self._broken.setdefault(breach, self._last)
            return True

        self.wait_for("the database", look)

    def wind_up(self) -> None:
        self._last, self._researcher.starts_new_work = "the end", False
        for what, rows in [*_unfinished().items()] * 2:  # a late task brings a bonus with it
            self.wait_for(what, partial(_is_empty, rows))
            time.sleep(1)
        # Prolific's bonuses enter the ledger at the sync after the one that sends them.
        differences = partial(promises.money_is_right, self._market, is_over=True)
        self.wait_for("the ledgers to agree", lambda: not any(differences()))
        self._check(is_over=True)
        undisturbed = TrainedModel.objects.get(name="undisturbed").content_hash
        for model in TrainedModel.objects.filter(base="base").exclude(content_hash=undisturbed):
            self._broken[f"{model} differs from the undisturbed finetune"] = self._last

    def figures(self) -> dict[str, dict[str, Any]]:
        states = Bonus.objects.order_by().values_list("state").annotate(Count("id"))
        said = LogLine.objects.filter
        return {
            "Faults": {"all": self._injected.total(), **dict(sorted(self._injected.items()))},
            "Broken promises": {
                "count": len(self._broken),
                **dict(list(self._broken.items())[:50]),
            },
            "Work, with simulated annotators": {
                "minutes": round((time.monotonic() - self._started) / 60, 1),
                "answers_acknowledged": len(self._witness.acknowledged),
                "surplus_in_paid_tasks": Answer.objects.filter(
                    state="surplus", assignment__state="approved"
                ).count(),
                "paid_studies": Campaign.objects.count(),
                "tasks_paid": Assignment.objects.filter(state="approved").count(),
                "bonuses": dict(states),
                "bonuses_refused_by_a_cap": len(self._researcher.refused_by_cap),
                "finetunes": TrainedModel.objects.filter(name__startswith="tuned").count(),
                "resumed_from_a_checkpoint": said(text__startswith="Resumed").count(),
                "seconds_to_take_over_from_a_lost_host": self._seconds_to_take_over,
                "median_seconds_to_recover": round(median(self._recoveries), 1),
                "most_seconds_to_recover": round(max(self._recoveries), 1),
            },
            "Jobs that failed, and were resumed": dict(self._researcher.failures),
            "What annotators met, and reloaded past": dict(self._witness.troubles),
            "What the researcher met, and tried again": dict(self.setbacks.most_common(12)),
        }


def _unfinished() -> dict[str, QuerySet[Any]]:
    """Prolific's bonus in doubt is not here: it stays set aside until a person has looked."""
    over = [Job.State.DONE, Job.State.CANCELLED]
    unpaid = Q(state=Bonus.State.OWED) | Q(state=Bonus.State.SENT, campaign__channel="mturk")
    return {
        "studies to close": Study.objects.filter(state__in=[Study.State.OPEN, Study.State.PAUSED]),
        "postings to end": Posting.objects.filter(settled=False, over=False),
        "tasks to be paid": Assignment.objects.filter(state=Assignment.State.SUBMITTED),
        "bonuses to be paid": Bonus.objects.filter(unpaid),
        "jobs to end": Job.objects.exclude(state__in=over).exclude(kind="sync"),
    }


def _is_empty(rows: QuerySet[Any]) -> bool:
    return not rows.exists()
