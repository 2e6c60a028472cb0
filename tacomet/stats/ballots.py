"""Answers to a question with classes, as integer codes, and the labels that come of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tacomet.stats.arrays import Floats, Ints

NO_LABEL = -1
_TIE = 1e-9


class Ballots(NamedTuple):
    items: Ints
    annotators: Ints
    answers: Ints
    n_items: int
    n_classes: int

    def rows(self) -> Iterator[tuple[int, int, int]]:
        return zip(
            self.items.tolist(), self.annotators.tolist(), self.answers.tolist(), strict=True
        )

    def at(self, rows: Ints) -> Ballots:
        return Ballots(self.items[rows], self.annotators[rows], self.answers[rows], *self[3:])


def leaders(given: Ballots) -> tuple[Ints, Ints]:
    """Pairs of an item and a class that has its most votes. A tied item has several."""
    pairs, votes = np.unique(given.items * given.n_classes + given.answers, return_counts=True)
    items, classes = np.divmod(pairs, given.n_classes)
    most = np.zeros(given.n_items, np.intp)
    np.maximum.at(most, items, votes)
    leads = votes == most[items]
    return items[leads], classes[leads]


def majorities(given: Ballots) -> Ints:
    """Each item's most frequent answer; NO_LABEL for a tie or with no answers."""
    items, classes = leaders(given)
    labels = np.empty(given.n_items, np.intp)
    labels[items] = classes
    labels[np.bincount(items, minlength=given.n_items) != 1] = NO_LABEL
    return labels


def likeliest(chances: Floats) -> Ints:
    """From (item, class) probabilities; NO_LABEL for a tie or a row of NaN."""
    is_first = chances >= chances.max(axis=1, keepdims=True) - _TIE
    return np.where(is_first.sum(axis=1) == 1, is_first.argmax(axis=1), NO_LABEL)
