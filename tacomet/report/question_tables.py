"""The tables that look behind one question's figures."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from tacomet.analysis.agreeing import TITLES, Dispute, first_answers
from tacomet.analysis.labelling import headline_name
from tacomet.analysis.question import Analysis
from tacomet.analysis.samples import overlap
from tacomet.errors import counted
from tacomet.report.blocks import Cell, Table, duration
from tacomet.report.results import Results

_MOST_COLUMNS = 6
_LONGEST_SHOWN, _LONGEST_WORD = 160, 40
_MOST_LISTED = 7  # answers; more are given by their range


def named(analysis: Analysis, results: Results) -> str:
    """With its study, where the same question was asked in several."""
    namesakes = sum(each.scale.name == analysis.scale.name for each in results.analyses)
    return analysis.scale.name + f" in {analysis.study.name}" * (namesakes > 1)


def agreement_table(results: Results) -> Table:
    header = ["Question", "Measure", "Value", "95% interval", "With annotators", "Items"]
    table = Table("Agreement", header, labels=2)
    for analysis in (each for each in results.analyses if each.is_answered):
        name = named(analysis, results)
        for at, (key, figure) in enumerate(analysis.agreement.items()):
            wider = table.interval(figure.with_annotators, approximate=figure.approximate)
            table.add("" if at else name, TITLES[key], *table.cell(figure), wider, figure.n)
        if most := first_answers(analysis.coded):
            table.notes.append(
                f"Adaptive collection asked again where people differed on {name}, so only each "
                f"item's first {most} answers are compared."
            )
    table.notes.append(
        "Alpha and kappa are 0 at chance and 1 when all agree. Reliability is the Spearman-Brown "
        "correction of the correlation between random halves of each item's answers. Its square "
        "root is the ceiling: how well the truth would correlate with all items' labels."
    )
    return table


def ceilings_table(results: Results) -> Table:
    header = ["System", "Spearman", "Its ceiling", "log-Pearson", "Its ceiling"]
    table = Table("Each system's ceiling", header)
    for analysis in results.analyses:
        for system, ceilings in analysis.ceilings.items():
            reached = (standings.figure(system) for standings in analysis.standings[1:])
            figures = chain(*zip(reached, ceilings.values(), strict=True))
            table.add(system, *map(table.cell, figures))
    table.notes.append("A ceiling is the most that the noise in that system's labels allows.")
    return table


def reuse_table(results: Results) -> Table:
    header = ["Figure", "Answers carried over", "Old items", "Asked again", "Drift"]
    table = Table("Answers from an earlier study", header)
    for analysis in (each for each in results.analyses if each.carried_answers):
        again, old = overlap(analysis.coded)
        for statistic in analysis.statistics:
            drift = analysis.drift.get(statistic.key)
            unit = "times" if statistic.unit else ""
            cell = table.cell(drift, unit, with_annotators=True) if drift else ""
            table.add(statistic.title, analysis.carried_answers, old, again, cell)
    table.notes.append(
        "Answers carried over include those to the items asked again. "
        "Drift is how much higher the new crowd puts the old systems, judged by the old items that "
        "were asked again. A new system's figure has it taken off. A test of a new system against "
        "an old one uses that old system's own drift, so it can differ from the gap in the table."
    )
    return table


def alternatives_table(analysis: Analysis, name: str) -> Table:
    others = analysis.other_standings if analysis.is_answered else {}
    header = ["Figure", "System", headline_name(analysis.coded), *others]
    table = Table(f"Other ways to aggregate {name}", header, labels=2)
    for each in zip(analysis.standings, *others.values(), strict=True) if others else ():
        statistic = each[0].statistic
        for at, system in enumerate(each[0].now):
            cells = (table.cell(one.figure(system), statistic.unit) for one in each)
            table.add("" if at else statistic.title, system, *cells)
    table.notes.append(
        "Dawid-Skene weighs each annotator by their own confusions."
        if analysis.coded.classes
        else "The annotator model allows for each annotator's bias and noise."
    )
    if excluded := analysis.coded.excluded_answers:
        table.notes.append(
            f"The last column puts back {counted(excluded, 'excluded answer')}. "
            "A tie that this makes is split."
        )
    return table


def breakdown_tables(analysis: Analysis) -> Iterator[Table]:
    for facet, statistic, parts, left_out in analysis.breakdowns:
        for start in range(0, len(parts), _MOST_COLUMNS):
            shown = list(parts)[start : start + _MOST_COLUMNS]
            title = f"{statistic.title} by {facet}" + ", continued" * bool(start)
            table = Table(title, ["System", *shown])
            for system in analysis.coded.rows_by_system:
                table.add(system, *(table.cell(parts[n][system], statistic.unit) for n in shown))
            sizes = (sum(figure.n for figure in parts[name].values()) for name in shown)
            table.add("Rows in all", *sizes)
            table.notes += [statistic.meaning] * (statistic.unit == "times")
            table.notes += [f"Left out the {left_out:,} rarest values."] * bool(left_out)
            yield table


def tracking_table(results: Results) -> Table:
    header = ["Metric", "Against", "Over rows", "Rows", "Over systems"]
    table = Table("Automatic metrics against people", header, labels=2)
    for analysis in results.analyses:
        for metric, target, by_row, by_system in analysis.tracking:
            table.add(metric, target, table.cell(by_row), by_row.n, table.cell(by_system))
    table.notes.append(
        "Over rows is Spearman's correlation between a row's score and its label. Over systems is "
        "Pearson's, between these systems' means of both."
    )
    return table


def disputes_table(analysis: Analysis, name: str) -> Table:
    title = f"Where people disagreed most on {name}"
    table = Table(title, ["Item", "Shown", "Answers"], labels=3, prose=1)
    for dispute in analysis.disputes:
        texts = (_shortened(text) for text in dispute.shown.values())
        table.add(dispute.item, " / ".join(texts), Cell(_answers(analysis, dispute)))
    if not any(dispute.shown for dispute in analysis.disputes):
        table.header, table.prose = ["Item", "Answers"], 1
        table.rows = [[row[0], row[2]] for row in table.rows]
    return table


def _shortened(text: str) -> str:
    """A word too long for a line is broken too, so that a table keeps its width."""
    pieces = textwrap.wrap(text[:_LONGEST_SHOWN], _LONGEST_WORD, break_on_hyphens=False)
    return " ".join(pieces) + "…" * (len(text) > _LONGEST_SHOWN)


def _answers(analysis: Analysis, dispute: Dispute) -> str:
    kind, levels = analysis.scale.kind, analysis.scale.levels

    def text(answer: str | float) -> str:
        if isinstance(answer, str):
            return answer
        if levels and levels[int(answer) - 1]:
            return levels[int(answer) - 1]
        return duration(answer) if kind == "interval" else f"{answer:g}"

    texts = list(map(text, dispute.answers))
    if analysis.coded.classes or levels:
        return ", ".join(f"{answer} ×{times}" for answer, times in Counter(texts).items())
    if len(texts) > _MOST_LISTED:
        return f"{len(texts)} from {texts[0]} to {texts[-1]}"
    return ", ".join(texts)
