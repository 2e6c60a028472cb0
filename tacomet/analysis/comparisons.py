"""Paired tests between systems, corrected together, and whether other choices would change them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from tacomet.analysis.figures import Statistic
from tacomet.analysis.measuring import Measured
from tacomet.analysis.standings import Standings
from tacomet.stats.bradley_terry import chance_of
from tacomet.stats.confidence import ENOUGH_GROUPS, Error, bounds, error_of
from tacomet.stats.figure import Bounds
from tacomet.stats.significance import LEVEL, holm, p_value

_SHORT_OF_ONE = 1 - 1e-9


class Effect(NamedTuple):
    name: str
    size: float


class Test(NamedTuple):
    statistic: Statistic
    first: str
    second: str
    difference: float  # the first's less the second's
    interval: Bounds
    error: Error
    groups: int
    p: float
    effect: Effect | None
    allows_for_drift: bool
    without_blanks: bool  # on only the prompts for which neither system is blank
    with_annotators: bool

    @property
    def key(self) -> tuple[str, str, str]:
        return self.statistic.key, self.first, self.second

    @property
    def approximate(self) -> bool:
        return self.statistic.rough or self.groups < ENOUGH_GROUPS


@dataclass(frozen=True)
class Comparison:
    test: Test
    p_holm: float
    under: Mapping[str, str | None]  # by other choice: the system that is then shown to be higher

    @property
    def higher(self) -> str | None:
        return _higher(self.test, self.p_holm)

    @property
    def depends_on(self) -> list[str]:
        return [choice for choice, higher in self.under.items() if higher != self.higher]


def tests_of(standings: Standings) -> Iterator[Test]:
    statistic = standings.statistic
    for first, second in combinations(standings.now if statistic.tested else (), 2):
        if (sides := standings.sides(first, second)) is None:
            continue
        difference = sides[0].estimate.minus(sides[1].estimate)
        wider = error_of(difference, standings.crowd) if standings.crowd else None
        if error := wider or error_of(difference):
            is_across = bool(standings.earlier) and not {first, second} <= standings.earlier.keys()
            yield Test(
                *(statistic, first, second, difference.value, bounds(difference, error, "plain")),
                *(error, difference.groups, p_value(difference, error)),
                *(_effect(statistic, *sides), is_across),
                *((first, second) in standings.narrowed, wider is not None),
            )


def compare(tests: Sequence[Test], others: Mapping[str, Sequence[Test]]) -> list[Comparison]:
    """Each other choice's tests take the place of their namesakes, and all are corrected again."""
    under: list[dict[str, str | None]] = [{} for _ in tests]
    for choice, changed in others.items():
        by_key = {test.key: test for test in changed}
        family = [by_key.get(test.key, test) for test in tests]
        for at, (test, p) in enumerate(zip(family, holm([t.p for t in family]), strict=True)):
            if test.key in by_key:
                under[at][choice] = _higher(test, p)
    return list(map(Comparison, tests, holm([test.p for test in tests]), under, strict=True))


def _higher(test: Test, p_holm: float) -> str | None:
    if p_holm > LEVEL:
        return None
    return test.first if test.difference > 0 else test.second


def _effect(statistic: Statistic, one: Measured, other: Measured) -> Effect | None:
    """Cohen's (1988) for shares, correlations and means."""
    values = one.estimate.value, other.estimate.value
    if statistic.shape == "share":
        first, second = (2 * math.asin(math.sqrt(min(max(value, 0), 1))) for value in values)
        return Effect("h", first - second)
    if statistic.shape == "correlation":
        if max(map(abs, values)) > _SHORT_OF_ONE:
            return None
        return Effect("q", math.atanh(values[0]) - math.atanh(values[1]))
    if statistic.shape == "plain":
        return Effect("chance of being preferred", float(chance_of(values[0] - values[1])))
    spread = math.sqrt(((one.sd or 0) ** 2 + (other.sd or 0) ** 2) / 2)
    return Effect("d", (values[0] - values[1]) / spread) if spread else None
