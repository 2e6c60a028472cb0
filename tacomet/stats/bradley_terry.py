"""Ranking systems from matches between pairs of them (Bradley and Terry, 1952).

    P(i is preferred to j) = 1 / (1 + exp(s_j - s_i)),  with the strengths s summing to zero

A tie is half a win for each side. Each pair that met gets half a win each way on top, so that a
system that never loses has a finite strength. The systems must all be linked by matches.
"""

import numpy as np

from tacomet.stats.arrays import Floats, Ints

_PRIOR_WINS = 0.5
_MOST_ROUNDS, _CLOSE_ENOUGH, _LONGEST_STEP = 100, 1e-10, 2.0


def chance_of(lead: Floats | float) -> Floats:
    """That the side with this lead in strength is preferred."""
    return np.asarray((1 + np.tanh(lead / 2)) / 2)


def are_linked(pairs: Ints, systems: int) -> bool:
    sides = _sides(pairs, systems)
    return bool(np.linalg.matrix_rank(sides.T @ sides) == systems - 1)


def strengths(pairs: Ints, wins: Floats, matches: Floats, systems: int) -> tuple[Floats, Floats]:
    """By Newton's method, for many samples at once.

    `pairs` is (pairs, 2), and `wins`, which are the first side's, and `matches` are (samples,
    pairs). Returns the strengths, (samples, systems), and how those of the first sample change
    with one more win in each pair, (systems, pairs).
    """
    sides, (first, second) = _sides(pairs, systems), pairs.T
    wins, matches = np.clip(wins, 0, matches) + _PRIOR_WINS, matches + 2 * _PRIOR_WINS
    found = np.zeros((len(wins), systems))
    information = np.ones((len(wins), systems, systems))  # the ones hold the sum at zero
    diagonal = np.arange(systems)
    for _ in range(_MOST_ROUNDS):
        chance = chance_of(found @ sides.T)
        weight = matches * chance * (1 - chance)
        information[:, first, second] = information[:, second, first] = 1 - weight
        information[:, diagonal, diagonal] = 1 + weight @ np.abs(sides)
        slope = (wins - matches * chance) @ sides
        step = np.linalg.solve(information, slope[..., None])[..., 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        found += step / np.maximum(longest / _LONGEST_STEP, 1)
        if longest.max() < _CLOSE_ENOUGH:
            break
    return found, np.asarray(np.linalg.solve(information[0], sides.T), float)


def _sides(pairs: Ints, systems: int) -> Floats:
    """(pairs, systems): 1 for the first side and -1 for the second."""
    return np.asarray(np.eye(systems)[pairs[:, 0]] - np.eye(systems)[pairs[:, 1]])
