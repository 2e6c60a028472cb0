"""From a finished comparison to the size of a study like it that would detect a difference."""

import math
from typing import NamedTuple

from tacomet.planning.power import USUAL_POWER, Variances, fewest_heads, power_of


class Size(NamedTuple):
    groups: int
    answers: int


def size_needed(
    *,
    error: float,
    groups: int,
    answers: int,
    difference: float,
    tests: int = 1,
    freedom: float | None = None,
    power: float = USUAL_POWER,
) -> Size | None:
    """The whole of a new study with as many answers a group, and annotators in proportion.

    `error` is the standard error that `groups` gave. It is itself an estimate, with `freedom`
    degrees of freedom (by default groups - 1), so a small study asks for more than it would if its
    error were exact. None if nothing varied, or if a million groups would be too few.
    """
    if not (0 < error < math.inf and groups > 1 and difference):
        return None

    def is_enough(heads: int) -> bool:
        variances = Variances(heads, error**2 * groups / heads, freedom=freedom or groups - 1)
        return power_of(difference, variances, tests) >= power

    needed = fewest_heads(is_enough)
    return None if needed is None else Size(needed, -(-answers * needed // groups))
