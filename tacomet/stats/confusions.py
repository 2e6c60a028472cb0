"""Each annotator's confusion matrix, estimated from as few as two answers an item.

Dawid-Skene by maximum likelihood is sure of itself far too soon when answers are few. Here an
annotator starts as the crowd's average and earns their own accuracy first, then their own matrix.
docs/answers.md says how the constants were chosen.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tacomet.stats.dawid_skene import check_size, normalise

_PRIOR_SKILL = 0.55  # before any evidence, people know the class so often, and otherwise guess
# The weight of each prior:
_SKILL_ANNOTATORS = 5  # that skill, against the annotators seen
_SYMMETRY_ANNOTATORS = 300  # that the crowd as a whole favours no class
_ACCURACY_ANSWERS = 20  # the crowd's accuracy, against an annotator's own answers
_ROW_ANSWERS = 10  # an annotator's accuracy, against a row of their matrix; for each class
# That the classes are equally common; for each class. A crowd that leans to one answer looks just
# like items that do, and believing it would pull every doubtful label the same way.
_SHARE_ITEMS = 100
_ROUNDS = 8  # more let a few annotators who happen to agree explain everyone else away


class Confusions(NamedTuple):
    shares: NDArray[np.float64]  # of the classes among the items
    matrices: NDArray[np.float64]  # (annotator, class, answer); the last is a newcomer's
    posterior: NDArray[np.float64]  # (class, item)


def fit_confusions(
    item: NDArray[np.intp], annotator: NDArray[np.intp], answer: NDArray[np.intp], n_classes: int
) -> Confusions:
    """Dawid-Skene's EM with priors, over codes that have no gaps.

    An answer is weighed by its annotator's record on other items, so it cannot vouch for itself.
    """
    n_items, n_annotators = int(item.max(initial=-1)) + 1, int(annotator.max(initial=-1)) + 2
    check_size(n_classes, max(len(item), n_annotators * n_classes))
    cell = annotator * n_classes + answer
    shares = np.full(n_classes, 1 / n_classes)
    counts = np.zeros((n_annotators, n_classes, n_classes))
    own = np.zeros((n_classes, len(item)))  # what each answer has added to the counts
    posterior = np.empty((n_classes, n_items))
    for _ in range(_ROUNDS):
        table = counts + _priors(counts)
        for k in range(n_classes):
            chance = table[:, k].ravel().take(cell) - own[k]
            chance /= table[:, k].sum(axis=1).take(annotator) - own[k]
            posterior[k] = np.bincount(item, np.log(chance), n_items) + np.log(shares[k])
        normalise(posterior)
        own = posterior.take(item, axis=1)
        for k in range(n_classes):
            counts[:, k] = np.bincount(cell, own[k], n_annotators * n_classes).reshape(
                -1, n_classes
            )
        shares = (posterior.sum(axis=1) + _SHARE_ITEMS) / (n_items + n_classes * _SHARE_ITEMS)
    table = counts + _priors(counts)
    return Confusions(shares, table / table.sum(axis=2, keepdims=True), posterior)


def _priors(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The pseudo-counts of each annotator: the crowd's matrix, tilted to their own accuracy."""
    n_classes = counts.shape[1]
    right = np.eye(n_classes)
    # Someone who answers everything is still only one of the crowd.
    voice = 1 / (counts.sum(axis=(1, 2)) + _ACCURACY_ANSWERS)
    crowd = np.tensordot(voice, counts, 1)
    believed = _PRIOR_SKILL + (1 - _PRIOR_SKILL) / n_classes
    usual = (crowd.trace() + _SKILL_ANNOTATORS * believed) / (crowd.sum() + _SKILL_ANNOTATORS)
    symmetric = usual * right + (1 - usual) / (n_classes - 1) * (1 - right)
    crowd += _SYMMETRY_ANNOTATORS / n_classes * symmetric

    accuracy = (np.einsum("wkk->w", counts) + _ACCURACY_ANSWERS * usual) * voice
    tilt = accuracy / (1 - accuracy) * (1 - usual) / usual
    rows = crowd * (1 + right * (tilt[:, None, None] - 1))
    return np.asarray(rows * (_ROW_ANSWERS * n_classes / rows.sum(axis=2, keepdims=True)))
