"""What the texts of one question's answers stand for: classes, points on a scale, or amounts."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tacomet.answer_files.amounts import Amounts
from tacomet.answer_files.reading import Answers
from tacomet.errors import InputError, quoted
from tacomet.languages import folded
from tacomet.numerals import read_number
from tacomet.stats.arrays import Floats, Ints
from tacomet.stats.ballots import Ballots
from tacomet.tables import listed
from tacomet.tables.coded import Cells


class Measured(NamedTuple):
    values: Floats  # by row
    are_seconds: bool
    warnings: list[str]


@lru_cache(maxsize=4096)
def class_key(text: str) -> Hashable:
    """`Yes` and `yes` are one answer, as are `1` and `1.0`."""
    number = None if "," in text else read_number(text)
    return folded(text) if number is None else number


def classes_in(answers: Answers) -> Cells:
    """Each class has its first spelling."""
    spellings: dict[Hashable, str] = {}
    return answers.texts.map(lambda text: spellings.setdefault(class_key(text), text))


def ballots_in(answers: Answers, classes: Cells) -> Ballots:
    items, annotators = answers.items, answers.annotators
    return Ballots(
        items.codes, annotators.codes, classes.codes, len(items.texts), len(classes.texts)
    )


def places_in(answers: Answers, levels: Sequence[str], *, or_points: bool = True) -> Ints:
    """By row, the index among `levels`. A study's export gives a level as its point, from 1."""
    places = {class_key(level): at for at, level in enumerate(levels)}
    if len(places) < max(2, len(levels)):
        raise InputError(f"--levels: name two or more, each once (found {listed(levels)})")
    keys = set(map(class_key, answers.texts.texts))
    if or_points and keys.isdisjoint(places) and all(isinstance(key, str) for key in places):
        places |= {at + 1: at for at in range(len(levels))}

    def place(text: str, rows: int) -> int:
        if (key := class_key(text)) not in places:
            raise InputError(f"{quoted(text)} is not one of {listed(levels, most=12)}")
        return places[key]

    return np.array(answers.parsed(place), np.intp)[answers.texts.codes]


def amounts_in(answers: Answers, *, seconds: bool) -> Measured:
    """With `seconds`, bare numbers are intervals too. An interval of zero counts as one second."""
    amounts = Amounts(all_intervals=seconds)
    values = np.array(answers.parsed(amounts))
    values[values == 0] = amounts.zero
    return Measured(
        values[answers.texts.codes], amounts.are_intervals, amounts.warnings(answers.file)
    )
