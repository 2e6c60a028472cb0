"""Which differences are real, in sentences and as a table."""

from collections.abc import Iterator
from itertools import combinations

from tacomet.analysis.comparisons import Comparison
from tacomet.analysis.question import WITH_EXCLUDED
from tacomet.errors import counted
from tacomet.report.blocks import Cell, Passage, Table
from tacomet.report.conclusions import difference_of, effect_text, p_text, sentence
from tacomet.report.results import Results

_ROWS_ON_A_PAGE = 21


def testing_method(results: Results) -> str:
    people = " and annotators" * any(each.is_answered for each in results.analyses)
    return (
        f"Systems are compared by two-sided paired tests that resample {results.groups_word}"
        f"{people}, at the 5% level after Holm's correction over "
        f"{counted(len(results.comparisons), 'test')}."
    )


def conclusions(results: Results, *, brief: bool) -> Iterator[Passage]:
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
    # What was found comes first, and a long list of what was not is left to the full report.
    found, rest = ([c for c in comparisons if bool(c.higher) is wanted] for wanted in (True, False))
    is_long = len(comparisons) > _ROWS_ON_A_PAGE
    listed = found if is_long else found + rest
    yield Passage("Conclusions", [*paragraphs, *_untested(results)], list(map(sentence, listed)))
    if is_long and not brief:
        yield Passage("Differences not shown", points=list(map(sentence, rest)))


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


def _untested(results: Results) -> Iterator[str]:
    for one, other in combinations((each for each in results.analyses if each.is_answered), 2):
        if one.scale.name == other.scale.name:
            yield (
                f"Systems in {one.study.name} are not tested on {one.scale.name} against those in "
                f"{other.study.name}: the crowds differ, and nothing measures by how much. Add "
                "systems to a study with reuse to compare them."
            )


def comparison_tables(results: Results) -> Iterator[Table]:
    header = ["Figure", "First", "Second", "Difference", "Effect", "p", "Holm's p", "Changed by"]
    comparisons = results.comparisons
    for start in range(0, len(comparisons), _ROWS_ON_A_PAGE):
        table = Table("Paired tests" + ", continued" * bool(start), header, labels=3)
        for each in comparisons[start : start + _ROWS_ON_A_PAGE]:
            test, (size, low, high) = each.test, difference_of(each.test)
            ends = "~" * test.approximate + f"[{low}, {high}]"
            effect = effect_text(test.effect).removeprefix("Cohen's ") if test.effect else ""
            ps = (p_text(p).removeprefix("p ").removeprefix("= ") for p in (test.p, each.p_holm))
            changed_by = each.depends_on
            table.add(
                *(test.statistic.title, test.first, test.second),
                Cell(size + "×" * bool(test.statistic.unit), ends),
                effect.replace("chance of being preferred", "chance ="),
                *(next(ps), next(ps) + " *" * bool(each.higher)),
                Cell(", ".join(changed_by[:1]), ", ".join(changed_by[1:])),
            )
        table.notes.append(
            "The difference is the first system's figure less the second's, over its 95% interval "
            "before any correction. * marks one that is shown. Effects are Cohen's h for shares, q "
            "for correlations and d for means, and for a preference the chance that the first wins."
        )
        yield table
