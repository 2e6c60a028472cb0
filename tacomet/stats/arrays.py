"""What the statistics share: array types, integer codes, and sums by code."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]


def codes_of(names: Iterable[Hashable]) -> Ints:
    """0, 1, 2… in order of first appearance, so that renaming changes nothing."""
    known: dict[Hashable, int] = {}
    return np.array([known.setdefault(name, len(known)) for name in names], np.intp)


def sums_by(codes: Ints, terms: Floats, count: int) -> Floats:
    """(count, k) from (n, k)."""
    sums = np.empty((count, terms.shape[1]))
    for column in range(terms.shape[1]):
        sums[:, column] = np.bincount(codes, terms[:, column], count)
    return sums


def ratio(above: Floats, below: Floats, otherwise: float = np.nan) -> Floats:
    shape = np.broadcast_shapes(np.shape(above), np.shape(below))
    result = np.full(shape, otherwise, float)
    np.divide(above, below, out=result, where=below > 0)
    return result


def runs(starts: Ints, lengths: Ints) -> Ints:
    """Every index from each start on, for its length."""
    offsets = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    return np.asarray(offsets + np.arange(len(offsets)))
