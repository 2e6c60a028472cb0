"""95% intervals: a bootstrap's standard error and Student's t, on a scale that suits the figure.

share        Wilson's, at the number of independent rows that has the same error (Korn and
             Graubard, 1998). So it stays within 0 and 1, and has a width when every row agrees.
correlation  symmetric in Fisher's z
mean         shifted for the skew of the draws, by the Cornish-Fisher expansion of t
plain        symmetric
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from tacomet.stats.annotator_variance import Crowd
from tacomet.stats.bootstrap import Estimate
from tacomet.stats.figure import Bounds, Figure

Shape = Literal["share", "correlation", "mean", "plain"]

FEWEST_GROUPS = 5
ENOUGH_GROUPS = 20  # with fewer, simulated intervals cover too seldom
_MOST_SKEW = 0.5  # of the draws of a mean; past it a few rows decide the figure
_NOISE = 1e-12


class Error(NamedTuple):
    size: float  # the standard error
    freedom: float

    @property
    def t(self) -> float:
        from scipy.special import stdtrit  # deferred: every page's process imports this module

        return float(stdtrit(self.freedom, 0.975))


def error_of(estimate: Estimate, crowd: Crowd | None = None) -> Error | None:
    """From the groups and, with a crowd, from its annotators too (Satterthwaite's freedom)."""
    groups, draws = estimate.groups, estimate.draws
    if groups < FEWEST_GROUPS or len(draws) < 2:
        return None
    variance = max(float(draws.var(ddof=1)) * groups / (groups - 1), estimate.least_variance)
    if variance <= (_NOISE * max(abs(estimate.value), 1)) ** 2:
        variance = 0.0
    if crowd is None or estimate.pulls is None:
        return Error(math.sqrt(variance), groups - 1)
    if (extra := crowd.variance(estimate.pulls)) is None:
        return None
    total = variance + extra.size
    spread = variance**2 / (groups - 1) + extra.size**2 / extra.freedom
    return Error(math.sqrt(total), min(total**2 / spread, groups - 1) if spread else groups - 1)


def bounds(estimate: Estimate, error: Error, shape: Shape) -> Bounds:
    value, t = estimate.value, error.t
    if shape == "share":
        share = min(max(value, 0.0), 1.0)
        spread = share * (1 - share)
        rows = spread / error.size**2 if spread and error.size else estimate.groups
        middle = (share + t**2 / (2 * rows)) / (1 + t**2 / rows)
        reach = t * math.sqrt(spread / rows + (t / (2 * rows)) ** 2) / (1 + t**2 / rows)
        return Bounds(max(min(middle - reach, share), 0.0), min(max(middle + reach, share), 1.0))
    if shape == "correlation" and abs(value) < 1 - _NOISE:
        reach = t * error.size / (1 - value**2)
        return Bounds(*(math.tanh(math.atanh(value) + side * reach) for side in (-1, 1)))
    skew = min(max(_skew(estimate), -_MOST_SKEW), _MOST_SKEW) if shape == "mean" else 0
    middle = value + error.size * skew * (2 * t**2 + 1) / 6
    return Bounds(min(middle - t * error.size, value), max(middle + t * error.size, value))


def figure_of(
    estimate: Estimate, shape: Shape, n: int, crowd: Crowd | None = None, *, rough: bool = False
) -> Figure:
    """With its interval over groups and, given a crowd, the one that adds annotators."""
    errors = error_of(estimate), error_of(estimate, crowd) if crowd else None
    over_groups, with_annotators = (error and bounds(estimate, error, shape) for error in errors)
    is_skewed = shape == "mean" and abs(_skew(estimate)) > _MOST_SKEW
    lowest, highest = {"share": (0, 1), "correlation": (-1, 1)}.get(shape, (-math.inf, math.inf))
    return Figure(
        float(min(max(estimate.value, lowest), highest)),
        n,
        interval=over_groups,
        with_annotators=with_annotators,
        approximate=bool(over_groups) and (rough or is_skewed or estimate.groups < ENOUGH_GROUPS),
    )


def _skew(estimate: Estimate) -> float:
    if len(draws := estimate.draws) < 2 or (spread := draws.std()) < _NOISE:
        return 0.0
    apart = (draws - draws.mean()) / spread
    return float(np.square(apart) @ apart / len(draws))
