"""A number with its 95% intervals, or the reason why there is none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Bounds(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class Figure:
    value: float | None
    n: int = 0
    sd: float | None = None
    reason: str = ""
    interval: Bounds | None = None  # had other heads been drawn
    with_annotators: Bounds | None = None  # had other heads and other annotators been drawn
    approximate: bool = False  # these intervals cover less often than they should

    def as_json(self) -> dict[str, Any]:
        return {
            "value": self.value,
            "n": self.n,
            "interval": self.interval and list(self.interval),
            "interval_with_annotators": self.with_annotators and list(self.with_annotators),
            "approximate": self.approximate,
            "undefined": self.reason or None,
        }


class Measure(NamedTuple):
    """An automatic figure, which is the mean of its values."""

    groups: Sequence[str] = ()  # the head of each value
    values: Sequence[float] = ()
    reason: str = ""  # why there are none

    @classmethod
    def of(cls, pairs: Sequence[tuple[str, float]], reason_if_none: str) -> Measure:
        groups, values = [group for group, _ in pairs], [value for _, value in pairs]
        return cls(groups, values, "" if pairs else reason_if_none)


def undefined(reason: str, n: int = 0) -> Figure:
    return Figure(None, n, reason=reason)


def decimal(value: float, *, beside: float = 1.0) -> str:
    """As the paper prints it: `.882`, `−.008`, `1.000`. Larger numbers get fewer places.

    `beside` is the largest of the numbers that it is shown with. If that is tiny, all get more.
    """
    places = 3 if abs(value) < 10 else 1 if abs(value) < 1000 else 0
    if 1e-9 < beside < 0.005:
        places = 1 - math.floor(math.log10(beside))
    text = f"{value:z,.{places}f}"
    return (text.replace("0.", ".", 1) if abs(value) < 1 else text).replace("-", "−")
