"""The cluster bootstrap: whole groups of rows are drawn, with replacement (Field and Welsh, 2007).

Nearly every figure is a function of a few sums over rows. So each group is summed once, and all of
the draws are one matrix product with a table of how often each draw takes each group. Figures that
use the same table are paired, and their difference is the difference of their draws.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from tacomet.stats.arrays import Flags, Floats, Ints, codes_of, sums_by

DRAWS = 2000
_MOST_GROUPS = 1000  # more are dealt into this many, which leaves the variance as it is
_STEP = 1e-6

OfSums = Callable[[Floats], Floats]  # (..., k) to (...)


@dataclass(frozen=True)
class Estimate:
    values: Floats  # as observed, and then in each draw; NaN where undefined
    groups: int
    pulls: Floats | None = None  # how much each answer raises it: see `annotator_variance`
    least_variance: float = 0.0  # where the draws are known to show too little

    @property
    def value(self) -> float:
        return float(self.values[0])

    @property
    def draws(self) -> Floats:
        return self.values[1:][np.isfinite(self.values[1:])]

    def plus(self, other: Self, times: float = 1.0) -> Estimate:
        pulls = None
        if self.pulls is not None and other.pulls is not None:
            pulls = self.pulls + times * other.pulls
        values, groups = self.values + times * other.values, min(self.groups, other.groups)
        return Estimate(
            values, groups, pulls, self.least_variance + times**2 * other.least_variance
        )

    def minus(self, other: Self) -> Estimate:
        return self.plus(other, -1.0)


@dataclass(frozen=True)
class Grouping:
    """The group of each row."""

    codes: Ints
    count: int  # in the whole sample, of which these rows may be a part

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        codes = codes_of(names)
        count = int(codes.max(initial=-1)) + 1
        if count > _MOST_GROUPS:
            codes = np.random.default_rng(0).permutation(count)[codes] % _MOST_GROUPS
        return cls(codes, min(count, _MOST_GROUPS))

    def __getitem__(self, rows: Ints | Flags | slice) -> Grouping:
        return Grouping(self.codes[rows], self.count)

    @property
    def present(self) -> int:
        return int(np.count_nonzero(np.bincount(self.codes)))

    @property
    def times_drawn(self) -> Floats:
        """(groups, 1 + DRAWS). The first column is the sample as it was observed."""
        return _times_drawn(self.count)

    def sums(self, terms: Floats) -> Floats:
        """(1 + DRAWS, k) from each row's (rows, k)."""
        return np.asarray(self.times_drawn.T @ sums_by(self.codes, terms, self.count))

    def mean(self, values: Floats) -> Estimate:
        total, rows = self.sums(np.column_stack([values, np.ones_like(values)])).T
        return Estimate(total / np.where(rows > 0, rows, np.nan), self.present)


@lru_cache(maxsize=4)
def _times_drawn(groups: int) -> Floats:
    drawn = np.random.default_rng(0).integers(max(groups, 1), size=(groups, DRAWS))
    cells = drawn * (1 + DRAWS) + np.arange(1, 1 + DRAWS)
    times = np.bincount(cells.ravel(), minlength=groups * (1 + DRAWS)).astype(float)
    times[:: 1 + DRAWS] = 1
    times.flags.writeable = False
    return times.reshape(groups, 1 + DRAWS)


def gradient(of_sums: OfSums, sums: Floats) -> Floats:
    """How a figure changes with each of its sums, by central differences."""
    steps = _STEP * np.maximum(np.abs(sums), 1.0)
    above, below = of_sums(sums + np.diag(steps)), of_sums(sums - np.diag(steps))
    return np.nan_to_num((above - below) / (2 * steps))
