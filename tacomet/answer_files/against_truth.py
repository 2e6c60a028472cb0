"""Answers held against a table of each item's truth."""

from collections.abc import Callable, Collection, Mapping
from typing import Literal, NamedTuple

import numpy as np

from tacomet.answer_files.amounts import Amounts
from tacomet.answer_files.labels import each_item, spelled
from tacomet.answer_files.reading import ITEM, UNIT, Answers, Outcome, read_answers
from tacomet.answer_files.values import amounts_in, ballots_in, class_key, classes_in
from tacomet.errors import InputError, counted, quoted
from tacomet.spellings import Spellings
from tacomet.stats.ballots import NO_LABEL
from tacomet.stats.correlation import Correlations, correlate
from tacomet.stats.labels import mean_label
from tacomet.stats.replay import majority_accuracies, replay_exact, replay_strong
from tacomet.tables import Column, TableFile, listed, read_table

Rule = Literal["strong", "exact"]

_GIVEN = Column("truth", ("gold", "given", "seconds", "time", "interval"))
_TRUE_CLASS = Column("truth", ("gold", "label", "answer"))


class Replayed(NamedTuple):
    labels: dict[str, str | None]  # None for a tie, which counts as wrong
    accuracy: float
    answers_per_item: float
    n: int  # items with a truth
    majority_accuracy: float  # of each item's first answers
    random_majority_accuracy: float  # of as many of them, drawn at random
    majority_answers_per_item: float


def correlate_files(
    file: TableFile, truth: TableFile, *, question: str | None = None
) -> Outcome[Correlations]:
    """Correlate each item's mean answer with its true interval. Bare numbers are seconds."""
    answers = read_answers(file, question)
    measured = amounts_in(answers, seconds=True)
    means = each_item(answers, measured.values, mean_label)
    amounts = Amounts(all_intervals=True)
    given = _read_truth(answers, truth, _GIVEN, lambda text: amounts(text) or amounts.zero)
    warnings = [*measured.warnings, *amounts.warnings(truth), *_unmatched(answers, truth, given)]
    labels = {i: mean for i, mean in zip(answers.items.texts, means, strict=True) if i in given}
    return answers.outcome(correlate([given[i] for i in labels], [*labels.values()]), warnings)


def replay_files(
    file: TableFile, truth: TableFile, *, rule: Rule, most: int, question: str | None = None
) -> Outcome[Replayed]:
    """The rule gets the answers alone. Its classes are theirs, and the truth only scores it."""
    answers = read_answers(file, question)
    classes = classes_in(answers)
    known = _read_truth(answers, truth, _TRUE_CLASS, class_key)
    warnings = _unmatched(answers, truth, known)
    codes = {class_key(text): code for code, text in enumerate(classes.texts)}
    if codes.keys().isdisjoint(known.values()):
        raise InputError(f"{truth.name}: no truth is one of the answers ({listed(classes.texts)})")
    items = answers.items.texts
    true = np.array(
        [codes.get(known[item], len(codes)) if item in known else NO_LABEL for item in items]
    )
    scored = true != NO_LABEL

    given = ballots_in(answers, classes)
    try:
        labels, bought = (replay_strong if rule == "strong" else replay_exact)(given, most)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    result = Replayed(
        dict(zip(items, spelled(classes.texts, labels.tolist()), strict=True)),
        float((labels == true)[scored].mean()),
        len(bought) / len(items),
        int(scored.sum()),
        *majority_accuracies(given, true, most),
        float(np.minimum(np.bincount(given.items), most).mean()),
    )
    return answers.outcome(result, warnings)


def _read_truth[T](
    answers: Answers, file: TableFile, column: Column, read: Callable[[str], T]
) -> dict[str, T]:
    known: dict[str, T] = {}
    spelled_as_answered = Spellings(answers.items.texts, names=True)

    def add(item: str, text: str, unit: str) -> None:
        if not item or not text:
            raise InputError(f"the {'truth' if item else 'item'} is empty")
        value = read(f"{text} {unit}" if unit else text)
        if known.setdefault(spelled_as_answered(item), value) != value:
            raise InputError(f"the item {quoted(item)} has a different truth in an earlier row")

    read_table(file, (ITEM, column, UNIT), add)
    return known


def _unmatched(answers: Answers, truth: TableFile, known: Mapping[str, object]) -> list[str]:
    shared = len(known.keys() & answers.items.texts)
    if not shared:
        raise answers.nothing_in_common(truth, known)
    sides: dict[str, Collection[str]] = {"truth": answers.items.texts, "answers": known}
    return [
        f"left out {counted(len(items) - shared, 'item')} with no {lack}"
        for lack, items in sides.items()
        if len(items) > shared
    ]
