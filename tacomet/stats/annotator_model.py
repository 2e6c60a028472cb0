"""Labels that allow for each annotator's bias and noise, on a scale such as log seconds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

_PRIOR_ANSWERS = 6  # an annotator's noise starts as the crowd's, with the weight of so many answers
_MOST_ROUNDS = 200
_SMALLEST_MOVE = 1e-3  # of any bias or noise, in standard deviations of all the values
_SMALLEST_VARIANCE = 1e-8


class AnnotatorModel(NamedTuple):
    labels: NDArray[np.float64]  # by item; NaN where there is no answer
    bias: NDArray[np.float64]  # by annotator, against the average one; NaN for an unused code
    noise: NDArray[np.float64]  # by annotator, as a standard deviation


def bias_and_noise(
    items: ArrayLike, annotators: ArrayLike, values: ArrayLike, *, n_items: int
) -> AnnotatorModel:
    """Fit  value = t[item] + b[annotator] + Normal(0, s[annotator]²)  by variational EM.

    `items` and `annotators` hold a code from 0 for each value. Both t and b are random effects,
    whose variances are fitted, and each s² is drawn towards the crowd's. So someone with few
    answers counts as average. The uncertainty of t and b enters s², or else one annotator's
    noise would fall to zero as the labels came to copy them.

    A label is the mean of (value - b) weighted by 1 / s². It is not shrunk towards the other
    items, so that it stays on the scale of the plain mean.
    """
    item, annotator = np.asarray(items, dtype=np.intp), np.asarray(annotators, dtype=np.intp)
    raw = np.asarray(values, dtype=np.float64)
    labels = np.full(n_items, np.nan)
    if not len(raw):
        return AnnotatorModel(labels, np.empty(0), np.empty(0))
    centre, unit = raw.mean(), raw.std() or 1.0
    value = (raw - centre) / unit
    given = np.bincount(annotator)
    active = given > 0
    answered = np.bincount(item, minlength=n_items) > 0

    bias, variance = np.zeros(len(given)), np.full(len(given), 0.5)
    mean, item_variance, bias_variance, usual_variance = 0.0, 0.5, 0.1, 0.5
    for _ in range(_MOST_ROUNDS):
        before = np.concatenate([bias, np.sqrt(variance)])
        weight = (1 / variance).take(annotator)
        item_doubt = 1 / (np.bincount(item, weight, n_items) + 1 / item_variance)
        weighted = np.bincount(item, weight * (value - bias.take(annotator)), n_items)
        level = (weighted + mean / item_variance) * item_doubt

        residual = value - level.take(item)
        summed = np.bincount(annotator, residual)
        bias_doubt = 1 / (given / variance + 1 / bias_variance)
        bias = summed / variance * bias_doubt
        squares = np.bincount(annotator, residual**2 + item_doubt.take(item))
        squares += given * (bias**2 + bias_doubt) - 2 * bias * summed
        variance = (squares + _PRIOR_ANSWERS * usual_variance) / (given + _PRIOR_ANSWERS)
        variance = np.maximum(variance, _SMALLEST_VARIANCE)
        usual_variance = 1 / np.mean(1 / variance[active])

        # Only the priors fix a shift of all biases against all items, and EM would creep there.
        shift = bias[active].mean()
        bias[active] -= shift
        mean = level[answered].mean() + shift
        item_variance = level[answered].var() + item_doubt[answered].mean()
        bias_variance = np.mean((bias**2 + bias_doubt)[active])
        if np.abs(np.concatenate([bias, np.sqrt(variance)]) - before).max() < _SMALLEST_MOVE:
            break

    weight = (1 / variance).take(annotator)
    weighted = np.bincount(item, weight * (value - bias.take(annotator)), n_items)
    np.divide(weighted, np.bincount(item, weight, n_items), out=labels, where=answered)
    return AnnotatorModel(
        labels * unit + centre,
        np.where(active, bias * unit, np.nan),
        np.where(active, np.sqrt(variance) * raw.std(), np.nan),
    )
