"""A figure over a sample of rows, with its draws and each answer's pull on it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tacomet.analysis.coded import Coded
from tacomet.analysis.labelling import Labels
from tacomet.analysis.samples import Sample
from tacomet.stats.annotator_variance import centred_pulls
from tacomet.stats.arrays import Floats, Ints, ratio, runs
from tacomet.stats.bootstrap import Estimate, gradient
from tacomet.stats.correlation import Axis, moments, pearson, resampled, why_undefined

NO_ANSWERS = "no answers yet"
_ALL_BLANK = "every generation is blank or withdrawn"


class Measured(NamedTuple):
    estimate: Estimate
    n: int
    sd: float | None = None  # over rows
    judged: float = 1.0  # the share of its rows that is not fixed by being blank or withdrawn


Outcome = Measured | str  # or why there is no figure
Contribution = Callable[[Floats, Ints], Floats]  # of some labels, at those places of a sample


def labels_of(sample: Sample, labels: Labels) -> Floats:
    return np.where(sample.panels >= 0, labels.by_panel[sample.panels], np.nan)


def pulls_on(coded: Coded, sample: Sample, labels: Labels, adds: Contribution) -> Floats | None:
    """Every row of the sample must have a label."""
    if labels.without is None:
        return None
    sizes = coded.sizes[sample.panels]
    answers, places = (
        runs(coded.starts[sample.panels], sizes),
        np.repeat(np.arange(len(sizes)), sizes),
    )
    without = adds(labels.without[answers], places) * sample.weights[places]
    pulls = centred_pulls(np.bincount(answers, without, len(coded.panels)), coded.panels)
    if (is_lone := sizes == 1).any():
        added = adds(labels.by_panel[sample.panels], np.arange(len(sizes)))
        residuals = (added - added.mean()) * sample.weights
        pulls += np.bincount(coded.starts[sample.panels[is_lone]], residuals[is_lone], len(pulls))
    return pulls


def mean_of(
    coded: Coded,
    sample: Sample,
    labels: Labels,
    *,
    unasked: Floats | float = math.nan,
    per_row: Callable[[Floats, Ints], Floats] = lambda labels, rows: labels,
) -> Outcome:
    """The mean over rows. Blank and withdrawn rows count as `unasked`, or with NaN stay out.

    Those are all known from the start, so they weigh as they will when every row has a label.
    """
    values, is_asked = per_row(labels_of(sample, labels), sample.rows), coded.asked[sample.rows]
    fixed = np.where(is_asked, np.nan, np.broadcast_to(unasked, len(coded.rows))[sample.rows])
    has, is_fixed = np.isfinite(values), np.isfinite(fixed)
    if not has.any() and (is_asked.any() or not is_fixed.any()):
        return _why_unlabelled(coded, sample)
    terms = np.stack([np.where(has, values, 0), has, is_asked, np.nan_to_num(fixed), is_fixed]).T
    groups, counted = coded.grouping[sample.rows], has | is_fixed
    total, labelled, asked, fixed_total, others = groups.sums(terms * sample.weights[:, None]).T
    slopes = ratio(np.where(asked > 0, ratio(asked, labelled), 0), asked + others)
    means = total * slopes + ratio(fixed_total, asked + others)
    used = sample.where(has)
    pulls = pulls_on(coded, used, labels, lambda ys, at: slopes[0] * per_row(ys, used.rows[at]))
    spread = float(np.where(has, values, fixed)[counted].std())
    estimate = Estimate(means, groups[counted].present, pulls)
    return Measured(
        estimate, sample.where(counted).size, spread, float(ratio(asked, asked + others)[0])
    )


def correlation_of(
    coded: Coded,
    sample: Sample,
    labels: Labels,
    *,
    axis: Axis,
    against: Floats,
    sides: tuple[str, str] = ("given interval", "perceived interval"),
    per_row: Callable[[Floats, Ints], Floats] = lambda labels, rows: labels,
) -> Outcome:
    """Between each row's value in `against` and its label."""
    ys = labels_of(sample, labels)
    if not np.isfinite(ys).any():
        return _why_unlabelled(coded, sample)
    xs, ys = against[sample.rows], per_row(ys, sample.rows)
    if not (has := np.isfinite(xs) & np.isfinite(ys)).any():
        return "the rows were given no interval"
    used, xs, ys = sample.where(has), xs[has], ys[has]
    if reason := why_undefined(dict(zip(sides, (xs, ys), strict=True))):
        return reason
    estimate = resampled(axis, xs, ys, used.weights, coded.grouping[used.rows])
    if not math.isfinite(estimate.value):
        return "too few old items were judged again to allow for the crowd's drift"
    pulls = None
    if labels.without is not None:
        scaled, rescale = axis(xs)(xs), axis(ys)
        slopes = gradient(pearson, used.weights @ moments(scaled, rescale(ys)))

        def adds(others: Floats, at: Ints) -> Floats:
            return np.asarray(moments(scaled[at], rescale(per_row(others, used.rows[at]))) @ slopes)

        pulls = pulls_on(coded, used, labels, adds)
    return Measured(replace(estimate, pulls=pulls), used.size)


def _why_unlabelled(coded: Coded, sample: Sample) -> str:
    if not coded.asked[sample.rows].any():
        return _ALL_BLANK
    return "every answered row is tied so far" if (sample.panels >= 0).any() else NO_ANSWERS
