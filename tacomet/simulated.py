"""How simulated annotators fill in a question. They do not read, so it says nothing of an item."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

from tacomet.intervals import SECONDS_IN
from tacomet.judgements import FIRST, SECOND
from tacomet.questions import UNITS

_SHORTEST_LOG, _LOG_RANGE = 2, 13  # of seconds: from 7 seconds to 5 weeks
_LOG_SPREAD, _SCALE_SPREAD = 0.8, 0.12  # standard deviations, the latter as a share of the scale
_YES_SHARE, _SLIP_RATE = 0.75, 0.1
_USUAL_RANGE = 100


class Control(NamedTuple):
    """A question as its form fields show it."""

    kind: str
    options: Sequence[str] = ()  # the values of its radio buttons
    low: float | None = None
    high: float | None = None

    @property
    def ends(self) -> tuple[float, float]:
        low = self.low
        if low is None:
            low = 0 if self.high is None else self.high - _USUAL_RANGE
        return low, low + _USUAL_RANGE if self.high is None else self.high


def hidden_for(seconds: float) -> float:
    """The `hidden` around which intervals of that length are given."""
    return (math.log(seconds) - _SHORTEST_LOG) / _LOG_RANGE


def careful_fields(control: Control, hidden: float, own: random.Random) -> dict[str, str]:
    """`hidden` is between 0 and 1, and the same for everyone who sees the item."""
    kind, options = control.kind, control.options
    if kind == "interval":
        seconds = math.exp(own.gauss(_SHORTEST_LOG + _LOG_RANGE * hidden, _LOG_SPREAD))
        seconds = min(max(seconds, 1), SECONDS_IN["year"])
        unit = next(unit for unit in reversed(UNITS) if SECONDS_IN[unit[:-1]] <= seconds)
        return {"amount": str(round(seconds / SECONDS_IN[unit[:-1]])), "unit": unit}
    if kind == "text":
        return {"written": f"simulated answer {own.randrange(10**6)}"}
    if kind == "yes-no":
        return {"answer": options[(hidden < _YES_SHARE) == (own.random() < _SLIP_RATE)]}
    if kind == "choice":
        meant = options[int(hidden * len(options))]
        return {"answer": own.choice(options) if own.random() < 2 * _SLIP_RATE else meant}
    place = min(max(own.gauss(hidden, _SCALE_SPREAD), 0), 1)
    if kind == "number":
        low, high = control.ends
        return {"amount": str(min(max(round(low + place * (high - low), 2), low), high))}
    if kind == "preference":
        if len(options) > 2 and abs(place - 0.5) < _SLIP_RATE / 2:
            return {"answer": options[2]}
        return {"answer": FIRST if place < 0.5 else SECOND}
    return {"answer": options[min(int(place * len(options)), len(options) - 1)]}


def careless_fields(control: Control, habit: float) -> dict[str, str]:
    """The same keys on every item. `habit` is between 0 and 1."""
    if control.kind == "text":
        return {"written": "simulated"}
    if control.kind == "number":
        return {"amount": str(control.ends[0])}
    option = control.options[int(habit * len(control.options))]
    return {"amount": "1", "unit": option} if control.kind == "interval" else {"answer": option}
