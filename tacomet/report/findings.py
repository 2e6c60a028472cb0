"""Which differences are real, in sentences and as a table."""

from collections import defaultdict
from collections.abc import Iterator

from tacomet.analysis.comparisons import Comparison, Test
from tacomet.analysis.figures import Statistic
from tacomet.analysis.question import WITH_EXCLUDED
from tacomet.errors import counted
from tacomet.report.blocks import Cell, Passage, Table
from tacomet.report.conclusions import difference_of, effect_text, p_text, sentence
from tacomet.report.results import Results

_MOST_SENTENCES = 18


def testing_method(results: Results) -> str:
    people = " and annotators" * any(each.test.with_annotators for each in results.comparisons)
    return (
        f"Systems are compared by two-sided paired tests that resample {results.groups_word}"
        f"{people}, at the 5% level after Holm's correction over "
        f"{counted(len(results.comparisons), 'test')}."
    )


def conclusions(results: Results) -> Passage:
    comparisons, paragraphs = results.comparisons, []
    if comparisons:
        shown = sum(each.higher is not None for each in comparisons)
        paragraphs += [
            f"{testing_method(results)} Differences shown: {shown:,}. Where none is shown, the "
            "interval says how large one could still be.",
            *_robustness(comparisons),
        ]
    if results.provisional and comparisons:
        paragraphs.append(
            "Answers are still missing. Stopping a study because a difference has appeared makes "
            "false findings likelier than 5%."
        )
    # What was found comes first, and a long list of what was not is summed up.
    is_long = len(comparisons) > _MOST_SENTENCES
    apart = [c for c in comparisons if c.higher or c.depends_on or not is_long]
    points = [sentence(each) for each in sorted(apart, key=lambda each: not each.higher)]
    rest: dict[Statistic, list[Test]] = defaultdict(list)
    for each in comparisons if is_long else ():
        rest[each.test.statistic] += [] if each.higher else [each.test]
    points += (_summed_up(tests) for tests in rest.values() if tests)
    return Passage("Conclusions", paragraphs, points)


def _summed_up(tests: list[Test]) -> str:
    widest = max(tests, key=lambda test: max(map(abs, test.interval)))
    reach = difference_of(widest, turned=widest.difference < 0)[2]
    return (
        f"On {widest.statistic.title}, {counted(len(tests), 'pair')} cannot be told apart. "
        f"The intervals leave room for a {'factor' if widest.statistic.unit else 'difference'} "
        f"of up to {reach}."
    )


def _robustness(comparisons: list[Comparison]) -> Iterator[str]:
    def share(is_exclusion: bool) -> tuple[int, int]:
        def among(choices: list[str]) -> bool:
            return any((choice == WITH_EXCLUDED) is is_exclusion for choice in choices)

        checked = [each for each in comparisons if among(list(each.under))]
        return sum(among(each.depends_on) for each in checked), len(checked)

    for is_exclusion, what in ((False, "how answers are aggregated"), (True, "the exclusions")):
        changed, checked = share(is_exclusion)
        if changed:
            verb = "depends" if changed == 1 else "depend"
            yield f"Of {counted(checked, 'conclusion')} from answers, {changed} {verb} on {what}."
        elif checked:
            yield f"No conclusion depends on {what}."


def comparison_table(results: Results) -> Table:
    header = ["Figure", "First", "Second", "Difference", "95% interval", "Effect", "p", "Holm's p"]
    any_changed = any(each.depends_on for each in results.comparisons)
    table = Table("Paired tests", header + ["Changed by"] * any_changed, labels=3)
    for each in results.comparisons:
        test, (size, low, high) = each.test, difference_of(each.test)
        effect = effect_text(test.effect).removeprefix("Cohen's ") if test.effect else ""
        raw, corrected = (p_text(p)[2:].removeprefix("= ") for p in (test.p, each.p_holm))
        table.add(
            *(test.statistic.title, test.first, test.second),
            size + "×" * bool(test.statistic.unit),
            "~" * test.approximate + f"[{low}, {high}]",
            effect.replace("chance of being preferred", "chance ="),
            *(raw, "* " * bool(each.higher) + corrected),
            *[Cell(", ".join(each.depends_on[:1]), ", ".join(each.depends_on[1:]))] * any_changed,
        )
    table.notes.append(
        "The difference is the first system's figure less the second's, and * marks one that is "
        "shown. Its interval is not corrected for the number of tests. Effects are Cohen's h for "
        "shares, q for correlations and d for means, and for a preference the chance that the "
        "first wins."
    )
    return table
