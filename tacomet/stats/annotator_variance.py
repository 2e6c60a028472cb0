"""How much a figure would change with other annotators, beyond what other groups would change.

One lenient annotator moves many heads at once, which a bootstrap over heads cannot see. Drawing
annotators as well would count each answer's own noise a second and third time, and would leave
labels with fewer distinct answers, which lowers every correlation. So annotators are resampled by
the jackknife, and what the groups already hold is taken off (Cameron, Gelbach and Miller, 2011):

    pull     = the figure less the figure without that answer, centred within the answer's item
    variance = (J - 1) / J * (sum over annotators of (their pulls)^2
                              - sum over annotators and groups of (their pulls there)^2)

An item's only answer cannot be told from the item, so its pull is the item's whole residual.

J is the effective number of annotators, 1 / sum of their squared shares of the answers. A negative
variance counts as none.
"""

from typing import NamedTuple

import numpy as np

from tacomet.stats.arrays import Floats, Ints


class Variance(NamedTuple):
    size: float
    freedom: float  # its degrees of freedom


class Crowd:
    """Who gave each answer, in which group, and what share of its noise the groups' draws see."""

    def __init__(self, annotators: Ints, groups: Ints, seen: Floats | float = 1.0) -> None:
        self._annotators, self._seen = annotators, seen
        pairs = annotators * (groups.max(initial=0) + 1) + groups
        self._cells = np.unique(pairs, return_inverse=True)[1]
        shares = np.bincount(annotators) / max(len(annotators), 1)
        self.effective_size = 1 / float(shares @ shares) if len(shares) else 0.0

    def variance(self, pulls: Floats) -> Variance | None:
        """None for a crowd of one, which shows nothing of how annotators differ."""
        if (size := self.effective_size) < 1.5:
            return None
        whole, cells = (
            np.bincount(self._annotators, pulls),
            np.bincount(self._cells, pulls * self._seen),
        )
        return Variance(max(float(whole @ whole - cells @ cells), 0) * (1 - 1 / size), size - 1)


def centred_pulls(without: Floats, items: Ints) -> Floats:
    """From what each item adds to the figure when each of its answers in turn is left out."""
    mean = np.bincount(items, without) / np.maximum(np.bincount(items), 1)
    return np.asarray(mean[items] - without)
