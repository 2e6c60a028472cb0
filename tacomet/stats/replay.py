"""What a stopping rule would have bought, had the answers of a finished study come one by one.

A rule meets each answer once, in order. It says whether the item is still open before it learns
who answered or what, and pays if it is. An item that it has once passed over stays closed.
"""

from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np

from tacomet.stats.adaptive import Crowd, fit_crowd, majority_is_settled
from tacomet.stats.arrays import Ints, runs
from tacomet.stats.ballots import NO_LABEL, Ballots, leaders, majorities
from tacomet.stats.stopping import FEWEST_ANSWERS

_ANSWERS_DRAWN = 1_000_000  # a large file needs few draws for a steady mean


class Replay(NamedTuple):
    labels: Ints  # by item
    bought: Ints  # the positions of the answers paid for


def replay_exact(given: Ballots, most: int) -> Replay:
    @cache
    def is_settled(held: tuple[int, ...]) -> bool:
        return majority_is_settled(Counter(held).values(), most)

    bought = []
    held: list[tuple[int, ...]] = [()] * given.n_items
    for row, (item, _, answer) in enumerate(given.rows()):
        if not is_settled(held[item]):
            held[item] = tuple(sorted((*held[item], answer)))
            bought.append(row)
    rows = np.array(bought, np.intp)
    return Replay(majorities(given.at(rows)), rows)


def replay_strong(given: Ballots, most: int) -> Replay:
    """The labels are those of the last fit, which knows the annotators best."""
    paid, closed = bytearray(len(given.items)), bytearray(given.n_items)
    held: list[list[tuple[int, int]]] = [[] for _ in range(given.n_items)]

    def fitted() -> Crowd:
        return fit_crowd(
            *given.at(np.flatnonzero(paid))[:3],
            n_classes=max(2, given.n_classes),
            most=most,
            open_items=np.flatnonzero(np.logical_not(closed)),
        )

    crowd, spent, fewest = fitted(), 0, min(FEWEST_ANSWERS, most)
    for row, (item, annotator, answer) in enumerate(given.rows()):
        if closed[item]:
            continue
        if len(held[item]) >= fewest and crowd.verdict(held[item]).settled:
            closed[item] = True
            continue
        held[item].append((annotator, answer))
        paid[row], spent = True, spent + 1
        if crowd.is_stale(spent):
            crowd = fitted()
    labels = [verdict.label for verdict in map(fitted().verdict, held)]
    return Replay(np.array([NO_LABEL if x is None else x for x in labels]), np.flatnonzero(paid))


def majority_accuracies(
    given: Ballots, truth: Ints, quota: int, *, most_draws: int = 200
) -> tuple[float, float]:
    """Of the majority of each item's first `quota` answers, and of as many drawn at random.

    A tie is broken by lot, so it scores its chance. Items whose truth is NO_LABEL are left out.
    """
    sizes = np.bincount(given.items, minlength=given.n_items)
    is_early = runs(np.zeros_like(sizes), sizes) < quota

    def accuracy(order: Ints) -> float:
        by_item = order[np.argsort(given.items[order], kind="stable")]
        items, classes = leaders(given.at(by_item[is_early]))
        credit = (classes == truth[items]) / np.bincount(items)[items]
        return float(credit.sum() / np.count_nonzero(truth != NO_LABEL))

    rows, random = len(given.items), np.random.default_rng(0)
    draws = min(most_draws, max(1, _ANSWERS_DRAWN // rows))
    at_random = np.mean([accuracy(random.permutation(rows)) for _ in range(draws)])
    return accuracy(np.arange(rows)), float(at_random)
