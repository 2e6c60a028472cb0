"""The kinds of fault. Each is a context manager, which undoes it as an operator would."""

import random
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from stack import Part, Stack

from survival.rig import Rig

Fault = Callable[[], AbstractContextManager[object]]

_SLOW_TO_UNDO = "kill the file store"  # half a minute, so it is in every fourth round only
_SHIFTS = [sign * seconds for seconds in (120, 2 * 3600, 26 * 3600) for sign in (1, -1)]


@contextmanager
def _killed(part: Part) -> Iterator[None]:
    part.kill()
    yield  # the trial starts whatever is down


@contextmanager
def _set(owner: object, name: str, share: float) -> Iterator[None]:
    usual = getattr(owner, name)
    setattr(owner, name, share)
    yield
    setattr(owner, name, usual)


def kinds_of_fault(
    lab: Stack, rig: Rig, chance: random.Random, *, market: object, annotators: object
) -> dict[str, Fault]:
    """`market` and `annotators` each have a `drop`, the share of replies that are lost."""
    assert lab.s3 is not None

    def a_worker() -> Part:
        return chance.choice(lab.workers)

    def a_host() -> Part:
        return chance.choice([lab.web, lab.postgres, *lab.workers])

    return {
        "kill the web server": partial(_killed, lab.web),
        "kill a worker": lambda: _killed(a_worker()),
        "kill Redis": partial(_killed, lab.redis),
        "kill PostgreSQL": partial(_killed, lab.postgres),
        _SLOW_TO_UNDO: partial(_killed, lab.s3),
        "fill the database's disk": partial(rig.disk_full, lab.postgres),
        "fill a host's disk": lambda: rig.disk_full(chance.choice([lab.web, *lab.workers])),
        "drop marketplace replies": partial(_set, market, "drop", 0.5),
        "drop replies to annotators": partial(_set, annotators, "drop", 0.5),
        "shift a clock": lambda: rig.clock_shifted(a_host(), chance.choice(_SHIFTS)),
    }


def dealt(kinds: list[str], count: int, chance: random.Random) -> list[str]:
    """In rounds of every kind, each in a seeded order."""
    usual = [kind for kind in kinds if kind != _SLOW_TO_UNDO]
    decks = (usual if number % 4 else kinds for number in range(count))
    return [kind for deck in decks for kind in chance.sample(deck, len(deck))][:count]
