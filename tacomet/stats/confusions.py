"""Each annotator's confusion matrix, estimated from as few as two answers an item.

Dawid-Skene by maximum likelihood is sure of itself far too soon when answers are few. Here an
annotator starts as the crowd's average and earns their own accuracy first, then their own matrix.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tacomet.stats.dawid_skene import check_size, normalise

# Before any evidence, an annotator knows the class this often, and otherwise guesses.
PRIOR_SKILL = 0.55
PRIOR_ANNOTATORS = 3  # the weight of that belief against the annotators seen
PRIOR_ANSWERS = 6  # the weight of the crowd's accuracy against an annotator's own answers
_ROW_ANSWERS = 4  # for each class: the weight of their accuracy against a row of their matrix
_PRIOR_ITEMS = 10  # for each class: the weight of equal shares
_ROUNDS = 25


class Confusions(NamedTuple):
    shares: NDArray[np.float64]  # of the classes among the items
    matrices: NDArray[np.float64]  # (annotator, class, answer); the last is a newcomer's


def fit_confusions(
    item: NDArray[np.intp], annotator: NDArray[np.intp], answer: NDArray[np.intp], n_classes: int
) -> Confusions:
    """EM as in Dawid-Skene, with priors in three levels. The codes have no gaps."""
    n_items, n_annotators = item.max(initial=-1) + 1, annotator.max(initial=-1) + 2
    check_size(n_classes, max(n_items, n_annotators * n_classes))
    cell = annotator * n_classes + answer
    shares = np.full(n_classes, 1 / n_classes)
    matrices = _with_priors(np.zeros((n_annotators, n_classes, n_classes)))
    posterior = np.empty((n_classes, n_items))
    counts = np.empty((n_classes, n_annotators * n_classes))
    for _ in range(_ROUNDS):
        for k in range(n_classes):
            weights = np.log(matrices[:, k]).ravel().take(cell)
            posterior[k] = np.bincount(item, weights, n_items) + np.log(shares[k])
        normalise(posterior)
        for k in range(n_classes):
            counts[k] = np.bincount(cell, posterior[k].take(item), counts.shape[1])
        matrices = _with_priors(counts.reshape(n_classes, n_annotators, n_classes).swapaxes(0, 1))
        shares = (posterior.sum(axis=1) + _PRIOR_ITEMS) / (n_items + n_classes * _PRIOR_ITEMS)
    return Confusions(shares, matrices)


def _with_priors(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    n_classes = counts.shape[1]
    right = np.eye(n_classes)
    row_answers = _ROW_ANSWERS * n_classes
    given = counts.sum(axis=(1, 2))

    # The crowd's matrix. Someone who answers everything is still only one annotator.
    voice = 1 / (given + PRIOR_ANSWERS)
    crowd = np.tensordot(voice, counts, 1)
    crowd += PRIOR_ANNOTATORS / n_classes * (PRIOR_SKILL * right + (1 - PRIOR_SKILL) / n_classes)
    usual = crowd.trace() / crowd.sum()

    accuracy = (np.einsum("wkk->w", counts) + PRIOR_ANSWERS * usual) * voice
    odds = accuracy / (1 - accuracy) * (1 - usual) / usual
    expected = crowd * (1 + right * (odds[:, None, None] - 1))
    expected *= row_answers / expected.sum(axis=2, keepdims=True)
    expected += counts
    return np.asarray(expected / expected.sum(axis=2, keepdims=True))
