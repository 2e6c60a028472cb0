from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import click

from config.cli.answer_options import KINDS, by_question, names_in, read_kind, refuse_to_replace
from config.cli.output import FILE, Said, one_line, prints, table_option, text_table
from tacomet.answer_files.against_truth import Rule, correlate_files, replay_files
from tacomet.answer_files.facts import correlation_facts, label_facts, replay_facts
from tacomet.answer_files.item_rows import ItemColumns
from tacomet.answer_files.judging import judgements_in
from tacomet.answer_files.labels import Label, Method, aggregate_file
from tacomet.errors import counted
from tacomet.tables import TableFile, listed, save_table

_SIMULATED = "These answers are simulated.\n"

_question = click.option("--question", metavar="NAME", help="Which one, if the file has several.")
_truth = click.option(
    "--truth", type=FILE, required=True, help="A table with the columns item and truth."
)
_labels_out = click.option(
    "--out", type=FILE, help="Write the labels to a .jsonl, .csv, .tsv or .xlsx file."
)


@click.group()
def answers() -> None:
    """Labels and reports for a file with the columns item, annotator and answer."""


@answers.command()
@click.argument("file", type=FILE)
@click.option("--method", type=click.Choice(get_args(Method), False), default="majority")
@_question
@click.option("--levels", metavar="A,B,C", help="The possible answers, from lowest to highest.")
@click.option("--seconds", is_flag=True, help="Bare numbers are intervals, in seconds.")
@_labels_out
@prints
def aggregate(
    file: Path,
    method: Method,
    question: str | None,
    levels: str | None,
    seconds: bool,
    out: Path | None,
) -> Said:
    """One label for each item. A tie has none, and intervals give seconds."""
    refuse_to_replace(out, "the labels", {"the answers": file})
    outcome = aggregate_file(
        TableFile.at(file), method, question=question, levels=names_in(levels), seconds=seconds
    )
    facts = label_facts(outcome)
    labels = facts["labels"]
    text = f"{counted(len(labels), 'item')}, {facts['tied']:,} tied."
    if out:
        text += f" {_saved(out, labels, outcome.simulated)}"
    elif not click.get_current_context().params["as_json"]:
        shown = (
            (one_line(item), "(tie)" if label is None else one_line(label))
            for item, label in labels.items()
        )
        text = f"{text_table(('item', 'label'), shown)}\n{text}"
    return Said(facts, _SIMULATED * outcome.simulated + text, outcome.warnings)


def _saved(out: Path, labels: Mapping[str, Label], simulated: bool) -> str:
    rows = ((item, label, simulated) for item, label in labels.items())
    save_table(out, ("item", "label", "simulated"), rows)
    return f"Wrote {out}."


@answers.command()
@click.argument("file", type=FILE)
@_truth
@click.option("--rule", type=click.Choice(get_args(Rule), False), default="strong")
@click.option(
    "--answers",
    "most",
    type=click.IntRange(1, 50),
    default=5,
    help="The most that an item may get.",
)
@_question
@_labels_out
@prints
def replay(
    file: Path, truth: Path, rule: Rule, most: int, question: str | None, out: Path | None
) -> Said:
    """What adaptive collection would have bought, taking the rows in the file's order.

    The exact rule stops once the majority cannot change. The strong rule weighs each annotator
    by their record. Neither sees the truth, which only scores the labels.
    """
    refuse_to_replace(out, "the labels", {"the answers": file, "the truth": truth})
    outcome = replay_files(
        TableFile.at(file), TableFile.at(truth), rule=rule, most=most, question=question
    )
    found, facts = outcome.result, replay_facts(outcome, rule)
    usual = f"{found.majority_answers_per_item:.2f}"
    rows = (
        (f"{rule} rule", f"{found.accuracy:.3f}", f"{found.answers_per_item:.2f}"),
        (f"majority of the first {most}", f"{found.majority_accuracy:.3f}", usual),
        (f"majority of {most} at random", f"{found.random_majority_accuracy:.3f}", usual),
    )
    text = text_table(("", "accuracy", "answers an item"), rows, labels=1)
    text += f"\n{counted(found.n, 'item')} scored."
    if ties := facts["tied"]:
        text += f" The rule left {ties:,} tied, which counts as wrong; majorities draw lots."
    if out:
        text += f" {_saved(out, found.labels, outcome.simulated)}"
    return Said(facts, _SIMULATED * outcome.simulated + text, outcome.warnings)


@answers.command()
@click.argument("file", type=FILE)
@click.option(
    "--kind",
    multiple=True,
    metavar="[QUESTION=]KIND",
    help=f"One of {', '.join(KINDS)}; needed where the answers leave a doubt. Repeatable.",
)
@click.option(
    "--levels",
    multiple=True,
    metavar="[QUESTION=]A,B,C",
    help="The possible answers: lowest to highest, or the yes and then the no. Repeatable.",
)
@click.option("--question", multiple=True, metavar="NAME", help="Only this one. Repeatable.")
@click.option("--items", type=FILE, help="A table of items that holds the columns below.")
@click.option("--system", metavar="COLUMN", help="Names the system that an item is from.")
@click.option("--rival", metavar="COLUMN", help="For a preference, names the second side's system.")
@click.option("--separator", default=";", help="Between the systems that share an item.")
@click.option("--group", metavar="COLUMN", help="Names the item's source, such as its head.")
@click.option("--interval", metavar="COLUMN", help="Holds the interval that the system was given.")
@click.option("--facets", metavar="COLUMNS", help="To break the results down by, with commas.")
@click.option("--metrics", metavar="COLUMNS", help="Automatic scores, with commas.")
@click.option("--show", metavar="COLUMNS", help="What annotators saw, with commas.")
@click.option("--adaptive", is_flag=True, help="Items stopped early when their answers agreed.")
@click.option("--out", type=FILE, help="Also write a .html, .md, .tex, .csv or .zip file.")
@prints
def report(
    file: Path,
    kind: tuple[str, ...],
    levels: tuple[str, ...],
    question: tuple[str, ...],
    items: Path | None,
    adaptive: bool,
    out: Path | None,
    **columns: Any,
) -> Said:
    """The full report for a file of answers: figures, tests and agreement. Nothing is stored."""
    # Deferred: the other commands need no analysis.
    from config.cli.reporting import said_of
    from tacomet.report.evidence import Evidence
    from tacomet.report.results import Results

    refuse_to_replace(out, "the report", {"the answers": file, "the items": items})
    columns |= {name: names_in(columns[name]) for name in ("facets", "metrics", "show")}
    outcome = judgements_in(
        TableFile.at(file),
        TableFile.at(items) if items else None,
        questions=question,
        kinds=by_question("--kind", kind, read_kind),
        levels=by_question("--levels", levels, names_in),
        columns=ItemColumns(**columns),
        adaptive=adaptive,
    )
    study = outcome.result
    evidence = Evidence(study.name, (), [study], simulated=outcome.simulated)
    return said_of(Results(evidence), out, outcome.warnings)


@answers.command()
@click.argument("file", type=FILE)
@_truth
@_question
@prints
def correlate(file: Path, truth: Path, question: str | None) -> Said:
    """Correlate each item's mean answer with its true interval. Bare numbers are seconds."""
    outcome = correlate_files(TableFile.at(file), TableFile.at(truth), question=question)
    figures, n = vars(outcome.result), outcome.result.pearson.n
    lines = [
        f"{name:<13}" + (f"n/a: {figure.reason}" if figure.value is None else f"{figure.value:.4f}")
        for name, figure in figures.items()
    ]
    text = _SIMULATED * outcome.simulated + "\n".join([f"{'n':<13}{n:,}", *lines])
    return Said(correlation_facts(outcome), text, outcome.warnings)


@answers.command()
@click.argument("file", type=FILE)
@table_option
@click.option("--item", multiple=True, metavar="COLUMN", help="Identifies an item. Repeatable.")
@click.option("--annotator", metavar="COLUMN", help="Holds the worker's id.")
@click.option("--answer", multiple=True, metavar="COLUMN", help="Holds an answer. Repeatable.")
@click.option("--unit", metavar="COLUMN", help="Holds the unit of the number in --answer.")
@click.option("--platform-ids", is_flag=True, help="Keep worker ids instead of pseudonyms.")
@prints
def convert(
    file: Path,
    out: Path,
    item: tuple[str, ...],
    annotator: str | None,
    answer: tuple[str, ...],
    unit: str | None,
    platform_ids: bool,
) -> Said:
    """Turn a platform's results file into a table of item, annotator and answer.

    An MTurk batch needs no options. In a COLUMN, # stands for a number: --item 'text#'
    --answer 'rating#' pairs text1 with rating1, text2 with rating2, and so on.
    """
    # Deferred, so that the other commands start sooner.
    from config.home import open_home, secret_key
    from tacomet.batches.converting import convert_file
    from tacomet.batches.submissions import ColumnChoice

    source = TableFile.at(file)
    refuse_to_replace(out, "the answers", {"the results file": file})
    key = None if platform_ids else secret_key(open_home())
    done = convert_file(source, out, ColumnChoice(item, annotator, answer, unit), key)
    text = (
        f"Wrote {out}: {counted(done.answers, 'answer')} to {counted(done.items, 'item')}, from "
        f"{counted(done.assignments, 'assignment')} by {counted(done.annotators, 'annotator')}."
    )
    if len(done.questions) > 1:
        text += (
            f"\nEach question has items of its own: {listed(done.questions)}. --answer picks one."
        )
    return Said(vars(done), text, done.warnings)
