"""The difference between two systems that a study will see, and its variance.

With m rows a head, of which a share s are one item for both systems and so cancel:

    a row's variance   = (1 - s) * (items + answers) + s * (1 - s) * (difference / (1 - s))^2
    two rows' covariance = (1 - s)^2 * head_correlation * items
    a head's variance  = (a row's variance + (m - 1) * two rows' covariance) / m

`items` is what the two systems' merits leave once paired, and `answers` is both labels' noise.
An annotator's bias meets both systems, so it is only noise, and less than that in a small crowd.
A taste for one system does not cancel, and only more annotators average it out.
"""

import math
from typing import NamedTuple

from tacomet.planning.labels import labels_of, possible_levels
from tacomet.planning.population import Population
from tacomet.planning.power import Variances

_SIDES = (-0.5, 0, 0.5)
_LEAST_NOISE = 0.05  # of it is left, however much is put down to bias


class Forecast(NamedTuple):
    population: Population
    answers: int
    levels: tuple[float, float]  # the two systems' figures with this many answers an item
    of_items: float  # parts of one head's variance
    of_answers: float
    leaning: float  # the variance that one annotator would add, were their answers all leaning
    adaptive_share: float

    @property
    def difference(self) -> float:
        return self.levels[1] - self.levels[0]

    def variances(self, heads: int, annotators: float) -> Variances:
        p = self.population
        common = self.leaning * (p.bias + p.taste) / annotators / p.rows / (1 - p.shared)
        noise = max(self.of_answers - common, self.of_answers * _LEAST_NOISE)
        scale = p.variance_scale / heads
        # An answer is judged against its item's others, which makes its noise look larger.
        as_judged = noise * self.answers / max(self.answers - 1, 1)
        return Variances(
            heads,
            over_heads=(self.of_items + noise) * scale,
            over_annotators=self.leaning * p.taste / annotators,
            annotators=annotators,
            of_answers=as_judged * scale,
            freedom=p.freedom,
        )


def forecast(population: Population, difference: float, answers: int) -> Forecast:
    """`difference` is as it would be with the population's `stated_for` answers."""
    p, own = population, 1 - population.shared
    if p.figure == "preference":  # one label judges both systems
        one = labels_of(p, p.baseline + difference, answers)
        levels, adaptive_share = (p.baseline, one.level), one.adaptive_share
        items, noise, leaning, gap = one.of_items, one.of_answers, one.slope**2, difference
    else:
        middle = p.baseline + (0 if p.centred else difference / 2)
        a, same, b = (labels_of(p, middle + side * difference / own, answers) for side in _SIDES)
        levels = own * a.level + p.shared * same.level, own * b.level + p.shared * same.level
        paired = 2 * p.system_correlation * math.sqrt(a.of_items * b.of_items)
        items, noise = a.of_items + b.of_items - paired, a.of_answers + b.of_answers
        leaning, gap = a.slope**2 + b.slope**2, b.level - a.level
        adaptive_share = (a.adaptive_share + b.adaptive_share) / 2
    alike = own * (p.rows - 1) * p.head_correlation
    of_items = own * (items * (1 + alike) + p.shared * gap**2) / p.rows
    of_answers = own * noise / p.rows
    return Forecast(p, answers, levels, of_items, of_answers, own**2 * leaning, adaptive_share)


def largest_difference(population: Population) -> float:
    """The rows that the systems do not share must hold all of it, and stay possible."""
    p, (lowest, highest) = population, possible_levels(population)
    if p.figure == "preference":
        return highest - p.baseline
    reach, drift = 0.5 / (1 - p.shared), 0 if p.centred else 0.5
    above = (highest - p.baseline) / (reach + drift)
    below = (p.baseline - lowest) / (reach - drift) if reach > drift else math.inf
    return 0.999 * min(above, below) if lowest < p.baseline < highest else 0.0
