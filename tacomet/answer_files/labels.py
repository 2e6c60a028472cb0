"""One label for each item of a file of answers."""

import math
import statistics
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from tacomet.answer_files.reading import Answers, Outcome, read_answers
from tacomet.answer_files.values import Measured, amounts_in, ballots_in, classes_in, places_in
from tacomet.errors import InputError
from tacomet.numerals import plain_number
from tacomet.stats.annotator_model import bias_and_noise
from tacomet.stats.arrays import Floats
from tacomet.stats.ballots import NO_LABEL, likeliest, majorities
from tacomet.stats.dawid_skene import dawid_skene
from tacomet.stats.labels import mean_label
from tacomet.tables import TableFile

Method = Literal["majority", "dawid-skene", "mean", "geometric-mean", "median", "annotator-model"]
Label = str | int | float | None


class Aggregated(NamedTuple):
    labels: dict[str, Label]  # None for a tie
    annotators: dict[str, dict[str, Any]] = {}  # what the method found of each


def aggregate_file(
    file: TableFile,
    method: Method,
    *,
    question: str | None = None,
    levels: Sequence[str] = (),
    seconds: bool = False,
) -> Outcome[Aggregated]:
    """`levels` are the possible answers in order. With `seconds`, bare numbers are intervals."""
    if levels and (seconds or method == "geometric-mean"):
        raise InputError("--levels: points on a scale are not seconds, and have no geometric mean")
    answers = read_answers(file, question)
    places = places_in(answers, levels) if levels else None
    if method in ("majority", "dawid-skene"):
        return answers.outcome(Aggregated(_by_item(answers, _classes(answers, method))))
    if places is None:
        # A study's export has bare seconds, under the question's name.
        seconds = seconds or method == "geometric-mean" or answers.questions.texts == ["interval"]
        measured = amounts_in(answers, seconds=seconds)
    elif method == "median":
        spellings = dict(zip(places[::-1].tolist(), answers.texts.by_row()[::-1], strict=True))
        middles = each_item(answers, places.astype(float), statistics.median_low)
        return answers.outcome(Aggregated(_by_item(answers, [spellings[m] for m in middles])))
    else:
        measured = Measured(places.astype(float) + 1, False, [])
    return answers.outcome(_amounts(answers, method, measured), measured.warnings)


def each_item(
    answers: Answers, values: Floats, label: Callable[[list[float]], float]
) -> list[float]:
    codes = answers.items.codes
    ordered = values[np.argsort(codes, kind="stable")].tolist()
    ends = np.cumsum(np.bincount(codes)).tolist()
    return [label(ordered[start:end]) for start, end in pairwise([0, *ends])]


def spelled(classes: Sequence[str], labels: Sequence[int]) -> list[str | None]:
    return [None if label == NO_LABEL else classes[label] for label in labels]


def _by_item(answers: Answers, labels: Sequence[Label]) -> dict[str, Label]:
    return dict(zip(answers.items.texts, labels, strict=True))


def _classes(answers: Answers, method: Method) -> list[str | None]:
    classes = classes_in(answers)
    given = ballots_in(answers, classes)
    if method == "majority":
        return spelled(classes.texts, majorities(given).tolist())
    try:
        chances = dawid_skene(*given[:3], n_items=given.n_items, n_classes=given.n_classes)
    except InputError as error:
        raise InputError(f"{answers.file.name}: {error}") from None
    return spelled(classes.texts, likeliest(chances).tolist())


def _amounts(answers: Answers, method: Method, measured: Measured) -> Aggregated:
    values, annotators = measured.values, {}
    if method == "annotator-model":
        on_scale = np.log(values) if measured.are_seconds else values
        items, names = answers.items, answers.annotators
        model = bias_and_noise(items.codes, names.codes, on_scale, n_items=len(items.texts))
        fitted = np.exp(model.labels) if measured.are_seconds else model.labels
        labels = list(map(_rounded, fitted.tolist()))
        found = zip(np.bincount(names.codes).tolist(), model.bias, model.noise, strict=True)
        annotators = {
            name: {"answers": n, "bias": float(bias), "noise": float(noise)}
            for name, (n, bias, noise) in zip(names.texts, found, strict=True)
        }
    elif method == "geometric-mean":
        labels = each_item(answers, np.log(values), lambda ls: _rounded(math.exp(mean_label(ls))))
    else:
        labels = each_item(answers, values, mean_label if method == "mean" else statistics.median)
    return Aggregated(_by_item(answers, list(map(plain_number, labels))), annotators)


def _rounded(value: float) -> float:
    """So that a way through logarithms gives 60 back, and not 59.99999999999999."""
    return float(f"{value:.12g}")
