"""Labels that weigh each annotator by their own confusion matrix (Dawid and Skene, 1979)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tacomet.errors import InputError

MOST_CLASSES = 200
MOST_NUMBERS = 25_000_000  # in one table of 8-byte numbers, of which a few are held at once
_MOST_ROUNDS = 100
_SMALLEST_GAIN = 1e-5  # in log likelihood an answer, below which the rounds stop
_PSEUDO_COUNT = 0.01  # so that no answer is held impossible


def dawid_skene(
    items: ArrayLike, annotators: ArrayLike, answers: ArrayLike, *, n_items: int, n_classes: int
) -> NDArray[np.float64]:
    """Each item's probability of each class, (n_items, n_classes); NaN for an unanswered item.

    The three arrays hold a code from 0 for each answer. Annotator w answers l to an item of class
    k with the probability e[w, k, l], whatever the item. From the shares of votes, EM repeats

        e[w, k, l]  ∝  the sum of T[i, k] over the items to which w answered l
        p[k]        ∝  the sum of T[i, k] over all items
        T[i, k]     ∝  p[k] times the product of e[w, k, l] over the answers to i
    """
    item, annotator, answer = (np.asarray(a, dtype=np.intp) for a in (items, annotators, answers))
    if not len(item):
        return np.full((n_items, n_classes), np.nan)
    check_size(n_classes, n_items)
    # A cell is an annotator with an answer. Only those that occur take memory.
    code = annotator * n_classes + answer
    sizes = np.bincount(code)
    used = np.flatnonzero(sizes)
    check_size(n_classes, len(used))
    cell = code if len(used) == len(sizes) else (np.cumsum(sizes > 0) - 1)[code]
    owner = used // n_classes

    pairs = answer * n_items + item
    votes = np.bincount(pairs, minlength=n_classes * n_items).reshape(n_classes, n_items)
    totals = votes.sum(axis=0)
    answered = totals > 0
    posterior = votes / np.maximum(totals, 1)  # (class, item), as each class is a pass of its own
    counts = np.empty((n_classes, len(used)))
    before = -np.inf
    for _ in range(_MOST_ROUNDS):
        for k in range(1, n_classes):
            counts[k] = np.bincount(cell, posterior[k].take(item))
        counts[0] = np.maximum(sizes[used] - counts[1:].sum(axis=0), 0)
        seen = np.stack([np.bincount(owner, row)[owner] for row in counts])
        log_errors = np.log((counts + _PSEUDO_COUNT) / (seen + n_classes * _PSEUDO_COUNT))
        shares = posterior @ answered + _PSEUDO_COUNT
        log_shares = np.log(shares / shares.sum())

        # Odds against class 0, which spares its pass.
        posterior[0] = 0
        for k in range(1, n_classes):
            posterior[k] = np.bincount(item, (log_errors[k] - log_errors[0]).take(cell), n_items)
        posterior += log_shares[:, None]
        likelihood = normalise(posterior).sum() + log_errors[0] @ sizes[used]
        if likelihood - before < _SMALLEST_GAIN * len(item):
            break
        before = likelihood
    posterior[:, ~answered] = np.nan
    return posterior.T


def normalise(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Turn each column of logarithms into probabilities, in place. Returns each one's log sum."""
    top = scores.max(axis=0)
    scores -= top
    np.exp(scores, out=scores)
    total = scores.sum(axis=0)
    scores /= total
    return np.asarray(top + np.log(total))


def check_size(n_classes: int, rows: int) -> None:
    if n_classes > MOST_CLASSES:
        raise InputError(
            f"there are {n_classes:,} different answers, and a model of the annotators' "
            f"confusions takes at most {MOST_CLASSES}"
        )
    if n_classes * rows > MOST_NUMBERS:
        raise InputError(
            f"with {n_classes} different answers, so many items or annotators would need a table "
            f"of {n_classes * rows:,} numbers; the limit is {MOST_NUMBERS:,}"
        )
