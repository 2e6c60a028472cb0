"""A plan in words and as JSON. The command and the page show the same."""

import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from tacomet.errors import counted
from tacomet.planning.plans import Design, Plan
from tacomet.planning.population import CORRELATIONS, MAJORITIES
from tacomet.planning.power import FEWEST_HEADS
from tacomet.stats.figure import decimal
from tacomet.stats.significance import LEVEL

_TITLES = {
    "valid": "the share of majority yes",
    "spearman": "Spearman",
    "log-pearson": "log-Pearson",
    "mean": "the mean",
    "preference": "the share of wins",
}


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    best: int | None  # the row


def headline(plan: Plan) -> str:
    best, options, population = plan.best, plan.options, plan.population
    if best is None:
        among = f" with {options.most_heads:,} heads" if options.most_heads else ""
        return f"None of these designs has {options.power:.0%} power{among}."

    def size(design: Design) -> str:
        return (
            f"{design.heads:,} heads with {counted(design.answers_per_item, 'answer')} an item, "
            f"for {_sum(design.cost)} {plan.prices.currency}"
        )

    what = "a lead over one half" if population.figure == "preference" else "a difference"
    what += f" of {_figure(best.stated_difference)} in {_TITLES[population.figure]}"
    if not options.difference:
        return f"With {options.power:.0%} power, the least to be detected is {what}: {size(best)}."
    if not plan.finds_heads:
        return f"The best chance of detecting {what} is {_power(best)}: {size(best)}."
    text = f"To detect {what} with {options.power:.0%} power takes {size(best)}."
    stated = plan.designs.get(population.stated_for)
    if isinstance(stated, Design) and stated is not best and population.figure != "mean":
        text += f" To measure the figure as it was stated takes {size(stated)}."
    return text


def table(plan: Plan) -> Table:
    designs = [each for each in plan.designs.values() if isinstance(each, Design)]
    currency, figure = plan.prices.currency, plan.population.figure
    columns: dict[str, Callable[[Design], str]] = {
        "Answers an item": lambda d: f"{d.answers_per_item}{' *' * (d is plan.best)}",
        "Heads": lambda d: f"{d.heads:,}{' †' * (not plan.has_the_heads(d))}",
        "Items": lambda d: f"{d.items:,}",
        "Answers": lambda d: f"{d.answers:,}",
        "People": lambda d: f"{d.annotators:,}",
    }
    if not plan.options.difference:
        columns["Detects"] = lambda d: _figure(d.stated_difference)
    if figure != "mean":
        columns["Shows as"] = lambda d: " v ".join(map(decimal, d.levels))
    columns["Power"] = _power
    columns[f"Cost, {currency}"] = lambda d: _sum(d.cost)
    if any(design.adaptive_cost for design in designs):
        columns["If adaptive"] = lambda d: _sum(d.adaptive_cost or d.cost)
    rows = [[cell(design) for cell in columns.values()] for design in designs]
    return Table(list(columns), rows, designs.index(plan.best) if plan.best else None)


def notes(plan: Plan) -> Iterator[str]:
    options, population = plan.options, plan.population
    designs = {k: each for k, each in plan.designs.items() if isinstance(each, Design)}
    for answers, reason in plan.designs.items():
        if isinstance(reason, str):
            yield f"With {counted(answers, 'answer')} an item, {reason}."
    if not designs:
        return
    if plan.best:
        among = " with more than one answer" * (1 in designs and plan.best is not designs[1])
        yield f"* marks the {'cheapest' if plan.finds_heads else 'best'}{among}."
    if not all(map(plan.has_the_heads, designs.values())):
        yield f"† needs more than the {options.most_heads:,} heads that there are."
    if plan.finds_heads and any(design.heads == FEWEST_HEADS for design in designs.values()):
        yield f"No plan has fewer than {FEWEST_HEADS} heads, since the test is then approximate."
    if population.figure != "mean" and designs.keys() != {population.stated_for}:
        why = (
            "Noise in the labels lowers a correlation, so each line will report other figures"
            if population.figure in CORRELATIONS
            else "The majority of another number is another quantity, which each line will report"
        )
        yield (
            f"Differences are stated for {counted(population.stated_for, 'answer')} an item. "
            f"{why} (“Shows as”). That rests on a model, so their power is less sure."
        )
    if 1 in designs:
        yield "With one answer an item, agreement is unknown, and careless work is harder to find."
    if population.figure in MAJORITIES and any(d.adaptive_cost for d in designs.values()):
        yield "Exact adaptive collection stops an item once its majority is certain."
    correction = f", with Holm's correction over {plan.tests:,} tests" * (plan.tests > 1)
    yield f"The test is the report's: paired by head, two-sided, at {LEVEL:.0%}{correction}."
    yield _basis(plan)
    if plan.prices.description:
        yield plan.prices.description


def _basis(plan: Plan) -> str:
    if (pilot := plan.pilot) is None:
        return "The power is only as good as the assumptions. A pilot would measure them."
    text = (
        f"{pilot.name} has {counted(pilot.answers, 'usable answer')} on {pilot.heads:,} heads, "
        f"which fix the variance to about ±{math.sqrt(2 / pilot.population.freedom):.0%}. The "
        "power is averaged over that doubt."
    )
    if not pilot.is_paired:
        text += " It compares no two systems on whole heads, so how they pair is assumed."
    return text


def assumptions(plan: Plan) -> list[tuple[str, str, str]]:
    """Each one's setting, value and source."""
    return [
        (name.replace("_", " "), _plain(getattr(plan.population, name)), source)
        for name, source in plan.sources().items()
    ]


def as_json(plan: Plan) -> dict[str, Any]:
    def of_design(design: Design) -> dict[str, Any]:
        sums = {"cost": design.cost, "adaptive_cost": design.adaptive_cost}
        return (
            vars(design)
            | {name: None if cost is None else str(cost) for name, cost in sums.items()}
            | {"answers": design.answers, "has_the_heads": plan.has_the_heads(design)}
        )

    population, pilot = plan.population, plan.pilot
    return {
        "figure": population.figure,
        "stated_for": population.stated_for,
        "tests": plan.tests,
        "currency": plan.prices.currency,
        "best": plan.best and of_design(plan.best),
        "designs": [of_design(each) for each in plan.designs.values() if isinstance(each, Design)],
        "impossible": {str(k): each for k, each in plan.designs.items() if isinstance(each, str)},
        "assumptions": {
            name: {"value": getattr(population, name), "source": source}
            for name, source in plan.sources().items()
        },
        "pilot": pilot
        and {
            "name": pilot.name,
            "heads": pilot.heads,
            "answers": pilot.answers,
            "paired": pilot.is_paired,
            "freedom": pilot.population.freedom,
        },
        "notes": [headline(plan), *notes(plan)],
    }


def _sum(amount: Decimal) -> str:
    return f"{amount:,.2f}"


def _power(design: Design) -> str:
    return f"{min(design.power, 0.99):.0%}"  # nothing is certain


def _figure(value: float) -> str:
    return decimal(value) if value >= 0.01 else f"{value:.2g}".removeprefix("0")


def _plain(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
