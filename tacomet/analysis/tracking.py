"""How well automatic metrics follow people's labels, from row to row and from system to system."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tacomet.analysis.coded import Coded
from tacomet.analysis.figures import Statistic
from tacomet.analysis.labelling import Labels
from tacomet.analysis.measuring import Measured, correlation_of, mean_of
from tacomet.analysis.preference import FIRST_SIDE_WINS
from tacomet.analysis.samples import under_this_crowd
from tacomet.stats.arrays import Floats, Ints
from tacomet.stats.bootstrap import Estimate
from tacomet.stats.correlation import moments, on_ranks, pearson
from tacomet.stats.figure import Figure, undefined

_CORRELATION = Statistic("", "", "correlation")
_FEWEST_SYSTEMS = 3


class Tracking(NamedTuple):
    metric: str
    target: str  # what it is held against
    over_rows: Figure  # Spearman
    over_systems: Figure  # Pearson, between the systems' means


def tracking_of(coded: Coded, labels: Labels) -> Iterator[Tracking]:
    target, is_timed = coded.scale.name, False
    if coded.scale.kind == "choice":
        return
    if coded.classes:
        labels = labels.score(FIRST_SIDE_WINS[: len(coded.classes)])
    elif is_timed := coded.scale.kind == "interval" and bool(np.isfinite(coded.given).any()):
        target = f"{target}: nearness to the given one"

    def score(values: Floats, rows: Ints) -> Floats:
        return -np.abs(np.log(values / coded.given[rows])) if is_timed else values

    for metric in dict.fromkeys(name for row in coded.rows for name in row.metrics):
        scores = np.array([row.metrics.get(metric, np.nan) for row in coded.rows])
        is_scored = np.isfinite(scores) & coded.asked
        sample = under_this_crowd(coded, np.flatnonzero(is_scored))
        if isinstance(sample, str) or not len(sample.rows):
            continue
        sides = "score", "label"
        over_rows = correlation_of(
            coded, sample, labels, axis=on_ranks, against=scores, sides=sides, per_row=score
        )
        parts = [
            (sample.where(np.isin(sample.rows, rows)), rows[is_scored[rows]])
            for rows in coded.rows_by_system.values()
            if coded.scale.kind != "preference" and is_scored[rows].any()
        ]
        means = [
            (coded.grouping[rows].mean(scores[rows]), human.estimate)
            for part, rows in parts
            if isinstance(human := mean_of(coded, part, labels, per_row=score), Measured)
        ]
        yield Tracking(metric, target, _CORRELATION.figure(over_rows, coded.crowd), _across(means))


def _across(means: list[tuple[Estimate, Estimate]]) -> Figure:
    if len(means) < _FEWEST_SYSTEMS:
        return undefined(f"fewer than {_FEWEST_SYSTEMS} systems have both", len(means))
    metric, human = (np.array([each.values for each in side]) for side in zip(*means, strict=True))

    def correlated(x: Floats, y: Floats) -> Floats:  # (systems, draws)
        x, y = ((side - side[:, :1].mean()) / (side[:, :1].std() or 1) for side in (x, y))
        return pearson(moments(x, y).sum(axis=1))

    draws = correlated(metric, human)
    if not np.isfinite(draws[0]):
        return undefined("the systems do not differ", len(means))
    estimate = Estimate(draws, min(each.groups for _, each in means))
    return Statistic("", "", "correlation", rough=True).figure(Measured(estimate, len(means)))
