"""Each comparison in a sentence."""

import math

from tacomet.analysis.comparisons import Comparison, Effect, Test
from tacomet.analysis.question import WITH_EXCLUDED
from tacomet.stats.figure import decimal
from tacomet.stats.significance import LEVEL

_SMALLEST_P = 0.001


def sentence(comparison: Comparison) -> str:
    test, higher = comparison.test, comparison.higher
    is_turned = test.difference < 0
    above, below = (test.second, test.first) if is_turned else (test.first, test.second)
    size, low, high = difference_of(test, turned=is_turned)
    about = "approximate " * test.approximate
    facts = [f"{about}95% interval {low} to {high}", f"corrected {p_text(comparison.p_holm)}"]
    if higher and test.effect:
        facts.append(effect_text(test.effect, turned=is_turned))
    title, by = test.statistic.title, f"a factor of {size}" if test.statistic.unit else size
    if higher:
        worse = ", and so worse," * test.statistic.lower_is_better
        text = f"{above} is higher{worse} than {below} on {title}, by {by} ({'; '.join(facts)})."
    else:
        gap = f"{above} is higher by {by}" if abs(test.difference) > 1e-12 else "they are level"
        many = " among this many tests" * (test.p <= LEVEL)
        text = (
            f"{test.first} and {test.second} cannot be told apart on {title}{many}: {gap} "
            f"({'; '.join(facts)})."
        )
    drift = " This allows for the drift between the crowds." * test.allows_for_drift
    blanks = " Prompts for which either is blank or withdrawn are left out." * test.without_blanks
    return text + drift + blanks + _dependence(comparison)


def _dependence(comparison: Comparison) -> str:
    outcomes: dict[str | None, list[str]] = {}
    for choice in comparison.depends_on:
        way = "the excluded answers kept" if choice == WITH_EXCLUDED else choice
        article = "" if way.startswith("the ") or way[0].isupper() else "the "
        outcomes.setdefault(comparison.under[choice], []).append(article + way)
    clauses = [
        f"with {' or '.join(ways)}, "
        + (f"{higher} is shown to be higher" if higher else "they cannot be told apart")
        for higher, ways in outcomes.items()
    ]
    return f" This depends on the analysis: {'; '.join(clauses)}." if clauses else ""


def difference_of(test: Test, *, turned: bool = False) -> tuple[str, str, str]:
    """The difference and its interval's ends; as a ratio, for a figure on logarithms."""
    sign = -1 if turned else 1
    values = sign * test.difference, *sorted(sign * end for end in test.interval)
    shown = [math.exp(value) if test.statistic.unit else value for value in values]
    size, low, high = (decimal(value, beside=max(map(abs, shown))) for value in shown)
    return size, low, high


def effect_text(effect: Effect, *, turned: bool = False) -> str:
    if len(effect.name) > 1:
        return f"{effect.name} {decimal(1 - effect.size if turned else effect.size)}"
    return f"Cohen's {effect.name} = {-effect.size if turned else effect.size:z.2f}".replace(
        "-", "−"
    )


def p_text(p: float) -> str:
    return f"p < {decimal(_SMALLEST_P)}" if p < _SMALLEST_P else f"p = {decimal(p)}"
