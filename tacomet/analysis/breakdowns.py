"""A question's main figure within parts of the rows: by relation, interval band or any facet."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tacomet.analysis.coded import Coded
from tacomet.analysis.figures import Statistic, statistics_of, stretch
from tacomet.analysis.labelling import Labels
from tacomet.analysis.standings import standings_among
from tacomet.intervals import SECONDS_IN
from tacomet.stats.arrays import Flags
from tacomet.stats.figure import Figure

BAND = "interval band"
_BANDS = {"seconds": 0, **{f"{u}s": SECONDS_IN[u] for u in ("minute", "hour", "day", "month")}}
_MOST_PARTS = 12


class Breakdown(NamedTuple):
    facet: str
    statistic: Statistic
    parts: dict[str, dict[str, Figure]]  # by the facet's value, then by system
    left_out: int  # the smallest parts, where there are too many to show


def breakdowns_of(coded: Coded, labels: Labels) -> Iterator[Breakdown]:
    statistics = statistics_of(coded)
    if correlates := statistics[0].shape == "correlation":
        statistics = statistics[-1:]
    for facet, parts, left_out in _facets(coded):
        for statistic in [stretch(coded)] if correlates and facet == BAND else statistics:
            if statistic.measure and len(parts) > 1:
                each = {
                    n: standings_among(coded, statistic, labels, rows) for n, rows in parts.items()
                }
                figures = {n: {s: part.figure(s) for s in part.now} for n, part in each.items()}
                yield Breakdown(facet, statistic, figures, left_out)


def _facets(coded: Coded) -> Iterator[tuple[str, dict[str, Flags], int]]:
    for facet in dict.fromkeys(name for row in coded.rows for name in row.facets):
        values = [row.facets.get(facet, "") for row in coded.rows]
        sizes, column = Counter(filter(None, values)), np.array(values, object)
        shown = sorted(name for name, _ in sizes.most_common(_MOST_PARTS))
        yield facet, {name: column == name for name in shown}, len(sizes) - len(shown)
    bands = np.searchsorted(list(_BANDS.values()), coded.given, side="right") - 1
    parts = {name: (bands == at) & np.isfinite(coded.given) for at, name in enumerate(_BANDS)}
    yield BAND, {name: rows for name, rows in parts.items() if rows.any()}, 0
