"""What one system's figure and its noise become when each item has a given number of answers.

mean         The figure stays, and the noise's variance falls as 1 / answers.
majority     More answers push each label towards the side that its item leans to, so the share
             itself moves away from one half, and differences change with it.
correlation  Noise attenuates it by the square root of the labels' reliability (Spearman's
             formula). A label is the mean in seconds, which one long answer can swamp, so on a log
             scale its noise falls more slowly than 1 / answers.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tacomet.planning.population import CORRELATIONS, MAJORITIES, Population
from tacomet.planning.voting import voters_with

_EDGE = 1e-3  # how near a share may come to 0 or 1
_SIMULATED_ANSWERS = 200_000


class Labels(NamedTuple):
    level: float  # the figure
    of_items: float  # the variance of what a row adds to it, from the item's merit
    of_answers: float  # and from its answers' noise
    slope: float  # how far it moves if every answer moves by one standard deviation
    adaptive_share: float = 1.0  # of the answers, if an item stops once its majority is certain


def labels_of(population: Population, level: float, answers: int) -> Labels:
    """For a system whose figure is `level` with the population's `stated_for` answers."""
    if population.figure in MAJORITIES:
        return _majorities(population, level, answers)
    if population.figure in CORRELATIONS:
        return _correlated(population, level, answers)
    variance, agreement = population.spread**2, population.agreement
    noise = variance * (1 - agreement) / answers
    return Labels(level, variance * agreement, noise, population.spread)


def possible_levels(population: Population) -> tuple[float, float]:
    if population.figure == "mean":
        return -math.inf, math.inf
    if population.figure in CORRELATIONS:
        ceiling = math.sqrt(_reliability(population, population.stated_for))
        return -ceiling, ceiling
    return _EDGE, 1 - _EDGE


def _majorities(population: Population, level: float, answers: int) -> Labels:
    p = population
    voters = voters_with(p.baseline, p.stated_for, p.agreement, p.ties).scoring(level, p.stated_for)
    nudged = voters._replace(centre=voters.centre + 1e-3)
    labels, single = voters.labels(answers), voters.labels(1)
    gain = (nudged.labels(answers).mean - labels.mean) / (nudged.labels(1).mean - single.mean)
    slope = gain * math.sqrt(single.of_items + single.of_answers)
    return Labels(*labels, slope, voters.asked_until_certain(answers) / answers)


def _correlated(population: Population, level: float, answers: int) -> Labels:
    """A row adds about (1 - r^2)^(1/2) * given * residual, in standard scores."""
    reliability = _reliability(population, answers)
    r = level * math.sqrt(reliability / _reliability(population, population.stated_for))
    left = 1 - r**2
    slope = left * math.sqrt(reliability / population.agreement)
    return Labels(r, left * max(reliability - r**2, 0), left * (1 - reliability), slope)


def _reliability(population: Population, answers: int) -> float:
    variance, agreement = population.spread**2, population.agreement
    noise = _log_mean_variance(population.noise, variance * (1 - agreement), answers)
    return variance * agreement / (variance * agreement + noise)


@lru_cache(maxsize=64)
def _log_mean_variance(shape: tuple[float, ...], variance: float, answers: int) -> float:
    """It has no closed form. The noise has a pilot's shape, or else Laplace's heavy tails."""
    random, size = np.random.default_rng(0), (_SIMULATED_ANSWERS // answers, answers)
    noise = random.choice(shape, size) if shape else random.laplace(size=size)
    noise *= math.sqrt(variance) / noise.std()
    return float(np.logaddexp.reduce(noise, axis=1).var())
