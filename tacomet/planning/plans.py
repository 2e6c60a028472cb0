"""For each number of answers an item: the heads that a study needs, its power and its cost."""

import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

from scipy.optimize import brentq

from tacomet.errors import InputError
from tacomet.planning.forecast import Forecast, forecast, largest_difference
from tacomet.planning.labels import possible_levels
from tacomet.planning.options import PlanOptions
from tacomet.planning.pilot import Pilot
from tacomet.planning.population import CORRELATIONS, MAJORITIES, Population, usual_population
from tacomet.planning.power import FEWEST_HEADS, MOST_HEADS, fewest_heads, power_of

USUAL_PER_ANNOTATOR = 60
ASSUMPTIONS = (
    *("baseline", "systems", "rows", "shared", "agreement", "spread", "ties"),
    *("head_correlation", "system_correlation", "bias", "taste"),
)
_UNUSED = {
    "valid": ("spread", "ties"),
    "preference": ("baseline", "shared", "spread", "system_correlation", "bias"),
    "mean": ("baseline", "ties"),
    **dict.fromkeys(CORRELATIONS, ("ties",)),
}


class Prices(NamedTuple):
    currency: str
    cost: Callable[[int, int], Decimal]  # of so many items, with so many answers each
    description: str = ""
    task_size: int | None = None  # where each person takes one task


@dataclass(frozen=True)
class Design:
    answers_per_item: int
    heads: int
    items: int
    annotators: int
    stated_difference: float  # with the population's `stated_for` answers, so designs compare
    difference: float  # as this design will show it
    levels: tuple[float, float]
    power: float
    cost: Decimal
    adaptive_answers: int | None  # expected, if an item stops once its majority is certain
    adaptive_cost: Decimal | None

    @property
    def answers(self) -> int:
        return self.items * self.answers_per_item


@dataclass(frozen=True)
class Plan:
    options: PlanOptions
    population: Population
    pilot: Pilot | None
    prices: Prices
    tests: int
    designs: dict[int, Design | str]  # by answers an item; or why there is none

    def has_the_heads(self, design: Design) -> bool:
        return design.heads <= (self.options.most_heads or MOST_HEADS)

    @property
    def finds_heads(self) -> bool:
        return not (self.options.heads or self.options.budget)

    @property
    def best(self) -> Design | None:
        """The cheapest, or with the size given the most powerful or the most sensitive.

        One answer an item is a last resort, since it shows nothing of how people agree.
        """
        designs = [
            d for d in self.designs.values() if isinstance(d, Design) and self.has_the_heads(d)
        ]
        designs = [design for design in designs if design.answers_per_item > 1] or designs
        if self.finds_heads:
            return min(designs, key=lambda d: d.cost, default=None)
        if self.options.difference:
            return min(designs, key=lambda d: (-round(d.power, 2), d.cost), default=None)
        return min(designs, key=lambda d: d.stated_difference, default=None)

    def sources(self) -> dict[str, str]:
        """Where each assumption that matters came from."""
        measured = self.pilot.measured if self.pilot else frozenset()
        return {
            name: "given"
            if getattr(self.options, name) is not None
            else ("pilot" if name in measured else "assumed")
            for name in ASSUMPTIONS
            if name not in _UNUSED[self.population.figure]
        }


def plan_for(options: PlanOptions, prices: Prices, pilot: Pilot | None = None) -> Plan:
    population = _population(options, pilot)
    figures = 3 if population.figure in CORRELATIONS else 1  # raw Pearson is tested too
    beside = pilot.other_figures if pilot else 0
    tests = population.pairs * (figures + beside + options.other_figures)
    designer = _Designer(options, population, prices, tests, is_sole_question=not beside)
    counts = options.answer_counts
    if "answers" not in options.changed():
        counts = sorted({*counts, population.stated_for})
    designs = {answers: designer.design(answers) for answers in counts}
    return Plan(options, population, pilot, prices, tests, designs)


def _population(options: PlanOptions, pilot: Pilot | None) -> Population:
    population = pilot.population if pilot else usual_population(options.figure or "valid")
    figure, given = population.figure, options.model_dump(exclude_none=True)
    for name in _UNUSED[figure]:
        if name in given:
            raise InputError(f"{name}: this has no bearing on {figure}")
    for name in () if pilot else ("question", "between"):
        if name in given:
            raise InputError(f"{name}: this needs a pilot")
    if figure in MAJORITIES:
        for name, counts in (
            ("answers", options.answer_counts),
            ("stated_for", [options.stated_for]),
        ):
            if any(count and count % 2 == 0 for count in counts):
                raise InputError(f"{name}: a tie gets one more answer, so give an odd number")
    if pilot and options.stated_for and not options.baseline and population.centred:
        moved = forecast(population, 0, options.stated_for).levels[0]
        population = replace(population, baseline=moved)
    stated = {name: given[name] for name in (*ASSUMPTIONS, "stated_for") if name in given}
    population = replace(population, **stated)
    if "baseline" in stated:
        population = replace(population, centred=False)
    _check_possible(population, options.difference)
    return population


def _check_possible(population: Population, difference: float | None) -> None:
    lowest, highest = possible_levels(population)
    limits = f"from {lowest:.3f} to {highest:.3f}"
    if population.figure in CORRELATIONS:
        limits += f", as annotators agree at only {population.agreement:.2f}"
    if not lowest < population.baseline < highest:
        raise InputError(f"baseline: {population.figure} can only be {limits}")
    if difference and difference > (largest := largest_difference(population)):
        sharing = f" and {population.shared:.0%} of the rows are shared" * bool(population.shared)
        raise InputError(
            f"difference: it can be at most {largest:.3f} at a level of "
            f"{population.baseline:.3f}, since {population.figure} runs {limits}{sharing}"
        )


@dataclass(frozen=True)
class _Designer:
    options: PlanOptions
    population: Population
    prices: Prices
    tests: int
    is_sole_question: bool  # or else another may keep an item open

    def design(self, answers: int) -> Design | str:
        options, difference = self.options, self.options.difference
        if options.annotators and answers > options.annotators:
            return f"the panel has only {options.annotators} annotators"
        heads = options.heads or self._affordable(answers)
        if options.budget and heads < FEWEST_HEADS:
            return f"the budget pays for fewer than {FEWEST_HEADS} heads"
        if not (difference := difference or self._smallest_difference(heads, answers)):
            return "no possible difference is large enough"
        seen = forecast(self.population, difference, answers)
        if not heads:
            heads = fewest_heads(lambda size: self._power(seen, size) >= options.power) or 0
        if not heads and options.annotators:
            most = self._power(seen, MOST_HEADS)
            return f"{options.annotators} annotators' tastes keep the power to {most:.0%} at most"
        if not heads:
            return f"{MOST_HEADS:,} heads would be too few"

        items = self._items(heads)
        saves = self.is_sole_question and seen.adaptive_share < 1
        fewer = math.ceil(items * seen.adaptive_share)  # whole items' worth of answers
        return Design(
            *(answers, heads, items, math.ceil(self._annotators(heads, answers))),
            *(difference, seen.difference, seen.levels, self._power(seen, heads)),
            self.prices.cost(items, answers),
            fewer * answers if saves else None,
            self.prices.cost(fewer, answers) if saves else None,
        )

    def _items(self, heads: int) -> int:
        return math.ceil(round(heads * self.population.items_per_head, 6))

    def _annotators(self, heads: int, answers: int) -> float:
        each = self.options.per_annotator or self.prices.task_size or USUAL_PER_ANNOTATOR
        return self.options.annotators or max(self._items(heads) / each, 1) * answers

    def _power(self, seen: Forecast, heads: int) -> float:
        variances = seen.variances(heads, self._annotators(heads, seen.answers))
        return power_of(seen.difference, variances, self.tests)

    def _affordable(self, answers: int) -> int:
        if not self.options.budget:
            return 0
        sizes = range(1, (self.options.most_heads or MOST_HEADS) + 1)
        return bisect_right(
            sizes, self.options.budget, key=lambda n: self.prices.cost(self._items(n), answers)
        )

    def _smallest_difference(self, heads: int, answers: int) -> float | None:
        def excess(difference: float) -> float:
            seen = forecast(self.population, difference, answers)
            return self._power(seen, heads) - self.options.power

        # A mean has no limit, but a thousand standard deviations is past any use.
        largest = min(largest_difference(self.population), 1000 * self.population.spread)
        if excess(largest) < 0:
            return None
        return float(brentq(excess, 0, largest, xtol=largest * 1e-10, rtol=1e-6))
