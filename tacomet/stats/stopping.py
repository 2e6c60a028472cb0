"""How sure of a label is sure enough, so that a budget of answers goes where it helps most."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tacomet.stats.confusions import Confusions

FEWEST_ANSWERS = 2  # no label rests on one person, and agreement goes on being measured
_SPARE_SHARE = 0.21  # of the rest of the quota, which the average item may have: 2.63 answers of 5
# The price of an answer is what it must add to the chance of a right label. Below the first, it is
# not bought even with money to spare. Above the last, it is bought even over the budget.
_PRICES = np.geomspace(0.015, 0.09, 20)
_FUTURES = 3000


class Pending(NamedTuple):
    """The items that may still get answers."""

    posterior: NDArray[np.float64]  # (class, item)
    held: NDArray[np.intp]  # the answers that each has


def budget(most: int) -> float:
    """The answers that an item is to get on average, where it may get `most`."""
    return min(most, FEWEST_ANSWERS + _SPARE_SHARE * (most - FEWEST_ANSWERS))


def thresholds(
    crowd: Confusions, activity: NDArray[np.float64], pending: Pending, most: int, allowance: float
) -> list[float]:
    """The probability that settles a label, for each number of answers below `most`.

    They are those of the lowest price at which a pending item is expected to take no more than
    `allowance` further answers. `activity` is each annotator's chance of giving the next one.
    """
    accuracies = np.einsum("wkk,k->w", crowd.matrices, crowd.shares)
    deciles = np.quantile(
        accuracies, np.linspace(0.05, 0.95, 10), weights=activity, method="inverted_cdf"
    )
    enough = _worth_stopping(deciles, len(crowd.shares), most)  # (price, answers)
    enough[:, :FEWEST_ANSWERS] = 2
    sureness, held = _futures(crowd, activity, pending, most)  # (answers, future)
    passed = np.arange(most)[:, None] < held
    goes_on = np.logical_and.accumulate(passed | (sureness < enough[:, :, None]), axis=1)
    costs = (goes_on & ~passed).sum(axis=1).mean(axis=1)
    return list(enough[min(int(np.sum(costs > allowance)), len(_PRICES) - 1)].tolist())


def _worth_stopping(
    accuracies: NDArray[np.float64], n_classes: int, most: int
) -> NDArray[np.float64]:
    """For each price and number of answers, the probability above which more are not worth it.

    By backward induction on p, the probability of the leading class against all the others:

        worth[most](p) = max(p, 1 - p)
        worth[n](p)    = max(max(p, 1 - p),  the mean of worth[n + 1] after an answer - price)
    """
    hit = accuracies[:, None]
    p = np.linspace(0, 1, 201)
    agrees = p * hit + (1 - p) * (1 - hit) / (n_classes - 1)  # (annotator, p)
    chances = np.concatenate([agrees, 1 - agrees])
    lands = np.concatenate([p * hit, p * (1 - hit)]) / chances / p[1]
    # moves[i, j] is the chance that an answer takes p[i] to p[j], shared between two neighbours.
    below = np.minimum(lands.astype(np.intp), len(p) - 2)
    moves = np.zeros((len(p), len(p)))
    for to, share in ((below, below + 1 - lands), (below + 1, lands - below)):
        np.add.at(moves, (np.arange(len(p)), to), chances * share / len(accuracies))

    now = np.maximum(p, 1 - p)
    worth = np.tile(now, (len(_PRICES), 1))
    enough = np.empty((len(_PRICES), most))
    for n in reversed(range(most)):
        later = worth @ moves.T - _PRICES[:, None]
        enough[:, n] = np.where(later > now, p, 0.5).max(axis=1) + p[1] / 2
        worth = np.maximum(now, later)
    return enough


def _futures(
    crowd: Confusions, activity: NDArray[np.float64], pending: Pending, most: int
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Draw the answers still to come. Gives the leading probability at each number of answers."""
    random = np.random.default_rng(0)
    drawn = np.linspace(0, len(pending.held), _FUTURES, endpoint=False).astype(np.intp)
    posterior, held = pending.posterior[:, drawn], pending.held[drawn]
    sureness = np.empty((most, _FUTURES))
    for n in range(most):
        sureness[n] = posterior.max(axis=0)
        annotator = random.choice(len(activity), _FUTURES, p=activity)
        truth = _draw(random, posterior)
        answer = _draw(random, crowd.matrices[annotator, truth].T)
        updated = posterior * crowd.matrices[annotator, :, answer].T
        posterior = np.where(held <= n, updated / updated.sum(axis=0), posterior)
    return sureness, held


def _draw(random: np.random.Generator, chances: NDArray[np.float64]) -> NDArray[np.intp]:
    """One row for each column."""
    return np.asarray((chances[:-1].cumsum(axis=0) < random.random(chances.shape[1])).sum(axis=0))
