"""Which panel speaks for each row, and with what weight, when two crowds have answered.

A study that reuses answers has its own crowd judge the new items and a random share p of the old
ones. Any sum over rows, as this crowd would have made it, is then estimated without bias by

    new items + old items as they were + (sampled items now - sampled items as they were) / p

which is the difference estimator of survey sampling. It assumes nothing of how crowds differ,
so it holds where a kinder crowd helps a weak system more than a strong one.
"""

from typing import NamedTuple

import numpy as np

from tacomet.analysis.coded import Coded
from tacomet.stats.arrays import Flags, Floats, Ints, ratio

NO_OVERLAP = "the new crowd has finished none of the old items, so its drift is unknown"


class Sample(NamedTuple):
    """A row is there twice if both crowds have labelled it."""

    rows: Ints
    panels: Ints  # -1 for a row with no answers
    weights: Floats

    def where(self, kept: Flags) -> Sample:
        return Sample(self.rows[kept], self.panels[kept], self.weights[kept])

    @property
    def size(self) -> int:
        return int(np.count_nonzero(np.bincount(self.rows)))


def overlap(coded: Coded) -> tuple[int, int]:
    """Old items that this crowd has finished too, and all old items."""
    is_old = coded.sizes[1::2] > 0
    return int((is_old & coded.finished).sum()), int(is_old.sum())


def under_this_crowd(coded: Coded, rows: Ints) -> Sample | str:
    panels, weights = coded.row_panels[rows], np.ones(len(rows))
    is_old = (panels >= 0) & (panels % 2 == 1)
    if not is_old.any():
        return Sample(rows, panels, weights)
    # Each earlier crowd's items are sampled at a rate of their own.
    sources, is_finished = coded.sources[1::2], coded.finished
    has_old = coded.sizes[1::2] > 0
    old, sampled = (
        np.bincount(sources, kept.astype(float)) for kept in (has_old, has_old & is_finished)
    )
    stands_for = ratio(old, sampled)[sources[panels // 2]]
    if np.isnan(stands_for[is_old]).any():
        return NO_OVERLAP
    again = is_old & is_finished[panels // 2]
    weights[again] -= stands_for[again]
    return Sample(
        np.concatenate([rows, rows[again]]),
        np.concatenate([panels, panels[again] - 1]),
        np.concatenate([weights, stands_for[again]]),
    )


def under_the_earlier_crowd(coded: Coded, rows: Ints) -> Sample:
    panels = coded.row_panels[rows]
    return Sample(rows, np.where(panels % 2 == 1, panels, -1), np.ones(len(rows)))
