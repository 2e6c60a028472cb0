"""Labels that are voted on: yes or no, and which of two outputs is better.

An item has a normal merit. An annotator adds standard normal noise to it and says yes above a
threshold, no below its negative, and tie between. Yes scores 1, no 0 and tie one half, and a label
is the score of the commonest answer. Means over merits are sums over a grid.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln, ndtr, ndtri

from tacomet.stats.arrays import Floats

_MERITS = np.linspace(-6, 6, 301)
_DENSITY = np.exp(-(_MERITS**2) / 2) / np.exp(-(_MERITS**2) / 2).sum()
_SCORES = np.array([1.0, 0.0, 0.5])


class Moments(NamedTuple):
    mean: float
    of_items: float  # the variance from merit
    of_answers: float  # and from noise


class Voters(NamedTuple):
    centre: float  # of the merits
    width: float  # their standard deviation
    ties: float  # the share of answers that are ties, between equals

    def labels(self, answers: int) -> Moments:
        votes, chances = self._tallies(answers)
        leaders = votes == votes.max(axis=1, keepdims=True)
        scores = leaders @ _SCORES[: votes.shape[1]] / leaders.sum(axis=1)
        expected = scores @ chances
        mean, square = float(expected @ _DENSITY), float(expected**2 @ _DENSITY)
        noise = float(scores**2 @ chances @ _DENSITY) - square
        return Moments(mean, max(square - mean**2, 0), max(noise, 0))

    def asked_until_certain(self, answers: int) -> float:
        """An item gets one more for as long as the rest could catch its leader."""
        asked = 1.0
        for given in range(1, answers):
            votes, chances = self._tallies(given)
            ranked = np.sort(votes, axis=1)
            asked += (ranked[:, -1] - ranked[:, -2] <= answers - given) @ chances @ _DENSITY
        return float(asked)

    def scoring(self, level: float, answers: int) -> Voters:
        """The same voters, before a system whose labels have this mean."""
        reach = 12 * (1 + self.width)
        found = _root(lambda at: self._replace(centre=at).labels(answers).mean - level, reach)
        return self._replace(centre=found)

    def _tallies(self, answers: int) -> tuple[Floats, Floats]:
        """Every way that the votes can fall, (ways, kinds), and its chance, (ways, merits)."""
        merits = self.centre + self.width * _MERITS
        threshold = math.hypot(1, self.width) * ndtri(0.5 + self.ties / 2)
        yes, no = ndtr(merits - threshold), ndtr(-merits - threshold)
        kinds = np.array([yes, no, 1 - yes - no] if self.ties else [yes, no])
        votes, log_orders = _ways(answers, len(kinds))
        return votes, np.exp(log_orders[:, None] + votes @ np.log(np.maximum(kinds, 1e-300)))


@lru_cache(maxsize=64)
def voters_with(level: float, answers: int, agreement: float, ties: float) -> Voters:
    """`agreement` is the share of single answers' variance that is due to merit, which is alpha."""

    def voters(log_width: float) -> Voters:
        return Voters(0, math.exp(log_width), ties).scoring(level, answers)

    def excess(log_width: float) -> float:
        _, of_items, of_answers = voters(log_width).labels(1)
        return of_items / (of_items + of_answers) - agreement

    return voters(_root(excess, 5))


@lru_cache(maxsize=128)
def _ways(answers: int, kinds: int) -> tuple[Floats, Floats]:
    ways = [
        (yes, answers - yes - ties, ties)[:kinds]
        for ties in range(answers + 1 if kinds == 3 else 1)
        for yes in range(answers - ties + 1)
    ]
    votes = np.array(ways, float)
    return votes, gammaln(answers + 1) - gammaln(votes + 1).sum(axis=1)


def _root(rising: Callable[[float], float], reach: float) -> float:
    return float(brentq(rising, -reach, reach, xtol=1e-7))
