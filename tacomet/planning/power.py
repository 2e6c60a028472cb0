"""The chance that the report's test finds a difference that is really there.

The test is a two-sided t test, paired by head, so its power is a tail of the noncentral t. Holm's
correction is taken at its strictest, level / tests, as it is when no other difference is real.

Two things are unknown until the study has run, and the power is averaged over each:

- A variance from a pilot is the true one times chi-square / freedom.
- The test estimates what annotators add as a difference of two sums, and never below zero. With
  few annotators that is often too much, which costs power.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, nctdtr, ndtr, stdtrit

from tacomet.stats.confidence import ENOUGH_GROUPS
from tacomet.stats.significance import LEVEL

USUAL_POWER = 0.8
FEWEST_HEADS = ENOUGH_GROUPS  # with fewer, the report calls its intervals approximate
MOST_HEADS = 1_000_000

_SCORES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(11)
_WEIGHTS /= _WEIGHTS.sum()
_CERTAIN = 50.0  # standard errors; the noncentral t is slow far beyond


class Variances(NamedTuple):
    """Of the difference that a study will observe."""

    heads: int
    over_heads: float
    over_annotators: float = 0.0  # beyond that
    annotators: float = math.inf
    of_answers: float = 0.0  # the answers' own noise, against which the test judges annotators
    freedom: float = math.inf  # of the pilot that measured these


def power_of(difference: float, variances: Variances, tests: int = 1) -> float:
    """The chance of a significant result in either direction."""
    heads, over_heads, over_annotators, annotators, of_answers, pilot_freedom = variances
    total, freedom = over_heads + over_annotators, heads - 1
    crowd_freedom = max(annotators - 1, 1)
    ratios, weights = _chi_square_ratios(crowd_freedom)
    added = np.maximum((over_annotators + of_answers) * ratios - of_answers, 0)
    seen = over_heads + added
    pooled = np.minimum(seen**2 / (over_heads**2 / freedom + added**2 / crowd_freedom), freedom)
    # Only the heads' part of the estimated variance still varies, which is worth more freedom.
    steady = np.minimum(freedom * (seen / over_heads) ** 2, MOST_HEADS)
    critical = stdtrit(pooled, 1 - LEVEL / tests / 2) * np.sqrt(seen / total)

    luck, luck_weights = _chi_square_ratios(pilot_freedom)
    shift = np.minimum(abs(difference) * np.sqrt(luck / total), _CERTAIN)[:, None]
    below, above = (nctdtr(steady, side * shift, -critical) for side in (1, -1))
    # scipy gives NaN far out in a tail.
    found = np.nan_to_num(below) + np.where(np.isnan(above), shift > critical, above)
    return float(min(luck_weights @ found @ weights, 1))


def fewest_heads(is_enough: Callable[[int], bool]) -> int | None:
    """None if no study is large enough."""
    sizes = range(FEWEST_HEADS, MOST_HEADS + 1)
    at = bisect_left(sizes, True, key=is_enough)
    return sizes[at] if at < len(sizes) else None


def _chi_square_ratios(freedom: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Points and weights for a mean over chi-square / freedom, by Gauss-Hermite quadrature."""
    if math.isinf(freedom):
        return np.ones(1), np.ones(1)
    return chdtri(freedom, ndtr(_SCORES)) / freedom, _WEIGHTS
