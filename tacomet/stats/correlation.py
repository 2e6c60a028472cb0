"""Pearson's and Spearman's correlations, as sums that can be weighted and resampled."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tacomet.stats.arrays import Floats, ratio
from tacomet.stats.bootstrap import DRAWS, Estimate, Grouping
from tacomet.stats.figure import Figure, undefined

_FEWEST_PAIRS = 3  # any two points lie on a line

Rescale = Callable[[Floats], Floats]
Axis = Callable[[Floats], Rescale]  # fitted to a sample


@dataclass(frozen=True)
class Correlations:
    pearson: Figure
    spearman: Figure
    log_pearson: Figure

    @classmethod
    def undefined(cls, reason: str, n: int = 0) -> Self:
        return cls(*[undefined(reason, n)] * 3)


def correlate(given: Sequence[float], perceived: Sequence[float]) -> Correlations:
    """Pearson's r, Spearman's rho, and Pearson's r of the logarithms of both, all in seconds."""
    x, y = np.asarray(given, float), np.asarray(perceived, float)
    if reason := why_undefined({"given interval": x, "perceived interval": y}):
        return Correlations.undefined(reason, len(x))
    sums = (moments(on(x)(x), on(y)(y)).sum(axis=0) for on in (on_raw, on_ranks, on_logs))
    return Correlations(*(Figure(float(pearson(each)), len(x)) for each in sums))


def why_undefined(sides: dict[str, Floats]) -> str:
    for name, values in sides.items():
        if len(values) < _FEWEST_PAIRS:
            return f"fewer than {_FEWEST_PAIRS} rows have a label"
        if np.ptp(values) <= 1e-9 * np.abs(values).max():
            return f"every {name} is the same"
    return ""


def on_raw(sample: Floats) -> Rescale:
    """Standard scores, since sums of squares of raw seconds would lose their digits."""
    mean, spread = sample.mean(), sample.std() or 1.0
    return lambda values: (values - mean) / spread


def on_logs(sample: Floats) -> Rescale:
    standard = on_raw(np.log(sample))
    return lambda values: standard(np.log(values))


def on_ranks(sample: Floats) -> Rescale:
    """Where a value comes in the sample, from -1 to 1. Equal values share their mean rank."""
    distinct, times = np.unique(sample, return_counts=True)
    ranks = (2 * np.cumsum(times) - times) / len(sample) - 1
    return lambda values: np.interp(values, distinct, ranks)


def moments(x: Floats, y: Floats) -> Floats:
    return np.stack([np.ones_like(x), x, y, x * x, y * y, x * y]).T


def pearson(sums: Floats) -> Floats:
    """From the sums of `moments`. NaN where a side does not vary."""
    n, x, y, xx, yy, xy = np.moveaxis(sums, -1, 0)
    spreads = (np.where(s > 1e-10 * n * n, s, 0) for s in (n * xx - x * x, n * yy - y * y))
    return np.clip(ratio(n * xy - x * y, np.sqrt(next(spreads) * next(spreads))), -1, 1)


def resampled(axis: Axis, x: Floats, y: Floats, weights: Floats, grouping: Grouping) -> Estimate:
    """The correlation as observed and in each draw.

    On raw values it hangs on huge answers that a sample may lack, and then no draw has them. So its
    variance is never taken to be below what independent rows would give, (1 - r^2)^2 / (n - 3).
    """
    if axis is on_ranks:
        return Estimate(_spearman_draws(x, y, weights, grouping), grouping.present)
    values = pearson(grouping.sums(moments(axis(x)(x), axis(y)(y)) * weights[:, None]))
    least = (1 - values[0] ** 2) ** 2 / max(weights.sum() - 3, 1) if axis is on_raw else 0
    return Estimate(values, grouping.present, least_variance=float(least))


def _spearman_draws(x: Floats, y: Floats, weights: Floats, grouping: Grouping) -> Floats:
    """To first order in how often each row is drawn, which spares ranking every draw afresh.

    A row moves rho by its own ranks, and by what it does to the ranks of the others.
    """
    by_x, by_y = _ranking(x), _ranking(y)
    rx, ry = by_x(weights), by_y(weights)
    xx, yy, xy = (float(weights @ product) for product in (rx * rx, ry * ry, rx * ry))
    if min(xx, yy) <= 0:
        return np.full(1 + DRAWS, np.nan)
    on_xy = rx * ry - by_x(weights * ry) - by_y(weights * rx)
    on_xx, on_yy = rx * rx - 2 * by_x(weights * rx), ry * ry - 2 * by_y(weights * ry)
    moves = weights * (on_xy - xy / 2 * (on_xx / xx + on_yy / yy))
    return np.clip((xy + grouping.sums(moves[:, None])[:, 0]) / math.sqrt(xx * yy), -1, 1)


def _ranking(values: Floats) -> Callable[[Floats], Floats]:
    """From weights to each row's weight below it less that above it: twice its centred rank."""
    codes = np.unique(values, return_inverse=True)[1]

    def ranks(weights: Floats) -> Floats:
        each = np.bincount(codes, weights)
        return np.asarray((2 * np.cumsum(each) - each - each.sum())[codes], float)

    return ranks
