"""What a study would have to buy to settle each difference that this one leaves open."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from tacomet.analysis.comparisons import Test
from tacomet.analysis.question import Analysis
from tacomet.money import as_decimal
from tacomet.report.blocks import Table
from tacomet.report.conclusions import difference_of
from tacomet.report.results import Results

_MOST_SHOWN = 6


class Shortfall(NamedTuple):
    test: Test
    groups: int
    answers: int
    cost: str | None  # with its currency

    def as_json(self) -> dict[str, Any]:
        test = self.test
        about = {"figure": test.statistic.key, "systems": [test.first, test.second]}
        return about | {
            "difference": test.difference,
            "groups": self.groups,
            "answers": self.answers,
            "cost": self.cost,
        }


def shortfalls_of(results: Results) -> Iterator[Shortfall]:
    """For a study of just that pair and figure, if the difference seen is real. Smallest first."""
    from tacomet.planning.scaling import size_needed  # deferred: it loads scipy

    tests = (each.test for each in results.comparisons if not each.higher)
    open_tests = [
        (test, analysis, analysis.coded.answers_for(rows[test.first], rows[test.second]))
        for test in tests
        if test.difference and not (test.statistic.rough or test.allows_for_drift)
        for analysis in results.analyses
        if test.statistic in analysis.statistics
        and test.first in (rows := analysis.coded.rows_by_system)
    ]
    open_tests.sort(key=lambda each: each[2] * (each[0].error.size / each[0].difference) ** 2)
    for test, analysis, answers in open_tests:
        size = size_needed(
            error=test.error.size,
            groups=len(
                {analysis.coded.rows[at].group for at in analysis.coded.rows_by_system[test.first]}
            ),
            answers=answers,
            difference=test.difference,
            freedom=test.error.freedom,
        )
        if size:
            yield Shortfall(test, *size, _cost(analysis, size.answers))


def _cost(analysis: Analysis, answers: int) -> str | None:
    """Only a finished study shows what an answer costs."""
    spent, bought = analysis.study.spent, int(analysis.coded.sizes[::2].sum())
    if not (spent and bought) or any(each.provisional for each in analysis.coverage.values()):
        return None
    return f"{as_decimal(-(-spent.cents * answers // bought))} {spent.currency}"


def next_study_table(results: Results) -> Table:
    groups = results.groups_word
    header = ["Figure", "First", "Second", "Difference", groups.title(), "Answers"]
    shortfalls = list(islice(shortfalls_of(results), _MOST_SHOWN + 1))
    is_priced = any(each.cost for each in shortfalls)
    table = Table("What the next study needs", header + ["Cost"] * is_priced, labels=3)
    for test, *size, cost in shortfalls[:_MOST_SHOWN]:
        names = test.statistic.title, test.first, test.second
        table.add(*names, difference_of(test)[0], *size, *[cost or "not known"] * is_priced)
    table.notes.append(
        "If a difference that is not shown here is real and of the size seen, a new study of just "
        "that pair and figure needs this much to show it four times in five, with annotators in "
        f"proportion to {groups}."
        + " Cost is at this study's spending for each answer, with fees." * is_priced
        + " These are the cheapest to settle." * (len(shortfalls) > _MOST_SHOWN)
    )
    return table
