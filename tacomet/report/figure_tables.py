"""The tables of each system's figures, and of what they count."""

from collections.abc import Iterator
from itertools import combinations

from tacomet.errors import counted
from tacomet.report import automatic, published
from tacomet.report.blocks import Cell, Table
from tacomet.report.evidence import MODEL_ESTIMATE
from tacomet.report.facts import BASELINE
from tacomet.report.results import Results
from tacomet.stats.confidence import FEWEST_GROUPS
from tacomet.stats.figure import decimal

_MOST_COLUMNS = 6  # of figures, that fit across a page
_NOT_VALID = "A blank or withdrawn row, and a tie among all of a row's answers, count as not valid."
_UNASKED = (
    "A blank or withdrawn row, and a tie, count for no choice. A blank or withdrawn row has a "
    "rating's lowest point, and a blank side loses its pair."
)


def main_tables(results: Results, *, with_annotators: bool = False) -> Iterator[Table]:
    columns, groups = results.columns, results.groups_word
    if with_annotators:
        columns = [
            c for c in columns if any(r.figures[c.key].with_annotators for r in results.systems)
        ]
    title = "Results, allowing for other annotators" if with_annotators else "Results"
    for start in range(0, len(columns), _MOST_COLUMNS):
        shown = columns[start : start + _MOST_COLUMNS]
        header = ["System", *(c.title for c in shown)]
        table = Table(title + ", continued" * bool(start), header, key="results")
        for result in results.systems:
            figures = ((result.figures[c.key], c.unit) for c in shown)
            table.add(
                result.name, *(table.cell(*f, with_annotators=with_annotators) for f in figures)
            )
        if with_annotators:
            table.notes.append(
                f"These 95% intervals resample annotators as well as {groups}, so they also hold "
                "for another crowd of the same kind."
            )
        else:
            _explain(table, results, list(dict.fromkeys(c.meaning for c in shown if c.meaning)))
        yield table


def _explain(table: Table, results: Results, meanings: list[str]) -> None:
    evidence, groups = results.evidence, results.groups_word
    if results.copy_head.value is not None:
        table.add(BASELINE, table.cell(results.copy_head), *[""] * (len(table.header) - 2))
    if evidence.encoder:
        table.notes.append(
            f"GEN-REF and INNER are BERTScore F1 ({evidence.encoder}, layer {evidence.layer}), "
            "mean ± sd. For INNER, lower is better."
        )
    table.notes += [*meanings, *apart_notes(results)]
    figures = [
        f for result in results.systems for f in result.figures.values() if f.value is not None
    ]
    if any(figure.interval for figure in figures):
        table.notes.append(f"Brackets hold 95% intervals, by bootstrap over {groups}.")
    elif figures:
        table.notes.append(f"An interval needs at least {FEWEST_GROUPS} {groups}.")
    if any(analysis.drift for analysis in results.analyses):
        table.notes.append(
            "Systems that a later crowd judged are given as the earlier crowd would have put them."
        )


def apart_notes(results: Results) -> Iterator[str]:
    for one, other in combinations((each for each in results.analyses if each.is_answered), 2):
        if one.scale.name == other.scale.name:
            yield (
                f"Systems in {one.study.name} are not tested on {one.scale.name} against those in "
                f"{other.study.name}, since other crowds judged them. One study that holds them "
                "all, by reuse if need be, would compare them."
            )


def published_table(results: Results) -> Table:
    header = ["System", *(column.title for column in results.columns[:6])]
    table = Table("Published results", header, notes=[published.NOTE], key="published")
    if results.evidence.beside_published and results.evidence.language:
        for name, values in published.RESULTS[results.evidence.language].items():
            table.add(name, *map(decimal, values))
    return table


def estimates_table(results: Results) -> Table:
    header = ["System", "Pearson", "Spearman", "log-Pearson", "n"]
    table = Table("Intervals as a model estimates them", header, key="generations")
    for result in results.systems:
        if found := result.estimate:
            table.add(result.name, *map(table.cell, found.values()), found["spearman"].n)
    table.notes.append(
        f"{MODEL_ESTIMATE} The model {results.evidence.judge} guessed each interval from the head "
        "and the tail. It has learnt the dataset's habits, so people will agree less with the "
        "given intervals."
    )
    return table


def ranking_tables(results: Results) -> Iterator[Table]:
    notes = [results.evidence.ranking_note, "Brackets hold 95% intervals, over utterances."]
    for panel in results.evidence.rankings:
        table = Table(f"Action ranking: {panel.title}", panel.header, notes=notes, key="rankings")
        for system, no_time, values in panel.series:
            shares = (
                v if v is None else automatic.share_of(v, panel.utterances)
                for v in (no_time, *values)
            )
            table.add(system, *(table.cell(share) if share else "" for share in shares))
        table.add("Chance", *[decimal(panel.chance)] * (len(panel.header) - 1))
        yield table


def answers_table(results: Results) -> Table:
    header = ["System", "Task", "Rows", "n", "Tied", "Incomplete", "Missing", "Blank", "Withdrawn"]
    table = Table("Answers counted", header, labels=2)
    for result in results.systems:
        for analysis in result.analyses:
            seen, n = analysis.coverage[result.name], result.figures[analysis.statistics[0].key].n
            counts = seen.rows, n, seen.tied, seen.incomplete, seen.missing
            table.add(result.name, analysis.scale.name, *counts, seen.blank, seen.withdrawn)
    table.notes.append(
        "n rows are in the figure. An incomplete row has some of its answers, and a missing row "
        f"has none. {_NOT_VALID if results.is_of_quadruples else _UNASKED}"
    )
    return table


def generations_table(results: Results) -> Table:
    header = ["System", "Rows", "GEN-REF n", "INNER n", *(s.title for s in automatic.SHARES)]
    table = Table("Generations", header, key="generations")
    for result in results.systems if results.is_of_quadruples else ():
        figures = result.figures
        shares: list[Cell] = [table.cell(figures[s.key], "percent") for s in automatic.SHARES]
        table.add(
            result.name, result.system.rows, figures["gen_ref"].n, figures["inner"].n, *shares
        )
        if unshared := result.system.unshared_rows:
            table.notes.append(
                f"Left out {counted(unshared, 'row')} of {result.name}, which another system lacks."
            )
    table.notes.append(
        "INNER's n is heads with a relation. Identical is the share of its pairs that are one text."
    )
    return table
