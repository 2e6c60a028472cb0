"""Whether a paired difference is more than chance, among many that are tested."""

from collections.abc import Sequence

import numpy as np

from tacomet.stats.bootstrap import Estimate
from tacomet.stats.confidence import Error

LEVEL = 0.05


def p_value(difference: Estimate, error: Error) -> float:
    """Two-sided, by Student's t. Never below the chance that every group leans the same way."""
    from scipy.special import stdtr  # deferred: every page's process imports this module

    if not error.size:
        chance = float(abs(difference.value) < 1e-12)
    else:
        chance = 2 * float(stdtr(error.freedom, -abs(difference.value) / error.size))
    return max(chance, 0.5 ** (difference.groups - 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them is at most the level (1979).

    The i-th smallest of m becomes the largest of (m - j + 1) * p_j over j <= i, up to 1.
    """
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return list(map(float, adjusted))
