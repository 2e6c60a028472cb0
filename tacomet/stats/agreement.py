"""How much annotators agree beyond chance, as functions of sums over items.

An item's *tally* is the sum of its answers' *marks*: a 1 in the answer's class, or (1, x, x^2) for
a number. Leaving an answer out is then one subtraction. An item with one answer adds nothing.

Krippendorff's alpha (2011) = 1 - observed disagreement / expected disagreement, over pairs of
answers. Its ordinal form is its interval form on the answers' mean ranks. Fleiss' kappa (1971) =
(observed - chance) / (1 - chance); where items differ in their numbers of answers, each item's
share of agreeing pairs weighs the same. Both are NaN when every answer is the same.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tacomet.stats.annotator_variance import centred_pulls
from tacomet.stats.arrays import Floats, Ints, ratio, sums_by
from tacomet.stats.bootstrap import Estimate, Grouping, OfSums, gradient
from tacomet.stats.correlation import on_ranks, on_raw


class Coefficient(NamedTuple):
    marks: Callable[[Floats], Floats]  # of the answers that can be paired
    terms: Callable[[Floats, Floats], Floats]  # of tallies, and the answers each stands for
    of_sums: OfSums


def agreement(coefficient: Coefficient, items: Ints, values: Floats, groups: Grouping) -> Estimate:
    """`items` and `values` are by answer, and `groups` by item. Some item must have two answers."""
    paired = np.bincount(items)[items] > 1
    items, marks = items[paired], coefficient.marks(values[paired])
    tallies = sums_by(items, marks, len(groups.codes))
    sizes = np.bincount(items, minlength=len(tallies)).astype(float)
    sums = groups.sums(coefficient.terms(tallies, sizes))
    # Another annotator would have replaced the one left out, so the item keeps its weight.
    rest = coefficient.terms(tallies[items] - marks, sizes[items])
    without = rest @ gradient(coefficient.of_sums, sums[0])
    pulls = np.zeros(len(values))
    pulls[paired] = centred_pulls(without, items)
    return Estimate(coefficient.of_sums(sums), groups[items].present, pulls)


def _class_marks(values: Floats) -> Floats:
    classes, codes = np.unique(values, return_inverse=True)
    return np.eye(len(classes))[codes]


def _powers(values: Floats) -> Floats:
    return np.stack([np.ones_like(values), values, values * values]).T


def _class_terms(tallies: Floats, sizes: Floats) -> Floats:
    answers = tallies.sum(axis=1)
    agreeing = np.einsum("ik,ik->i", tallies, tallies)
    differing = ratio(answers**2 - agreeing, answers * (answers - 1), 0)  # a share of the pairs
    classes = tallies * ratio(sizes * (answers > 1), answers, 0)[:, None]
    return np.column_stack([answers > 1, differing, differing * sizes, classes])


def _nominal_alpha(sums: Floats) -> Floats:
    differing, classes = sums[..., 2], sums[..., 3:]
    n = classes.sum(axis=-1)
    return 1 - ratio((n - 1) * differing, n * n - np.square(classes).sum(axis=-1))


def _fleiss_kappa(sums: Floats) -> Floats:
    shares = ratio(sums[..., 3:], sums[..., 3:].sum(axis=-1, keepdims=True))
    return 1 - ratio(ratio(sums[..., 1], sums[..., 0]), 1 - np.square(shares).sum(axis=-1))


def _number_terms(tallies: Floats, sizes: Floats) -> Floats:
    answers, total, squares = tallies.T
    apart = ratio(answers * squares - total * total, answers - 1, 0)
    weights = ratio(sizes * (answers > 1), answers, 0)
    return np.column_stack([apart, tallies]) * weights[:, None]


def _interval_alpha(sums: Floats) -> Floats:
    apart, n, total, squares = np.moveaxis(sums, -1, 0)
    spread = n * squares - total * total
    return 1 - ratio((n - 1) * apart, np.where(spread > 1e-10 * n * n, spread, 0))


NOMINAL_ALPHA = Coefficient(_class_marks, _class_terms, _nominal_alpha)
FLEISS_KAPPA = Coefficient(_class_marks, _class_terms, _fleiss_kappa)
INTERVAL_ALPHA = Coefficient(lambda x: _powers(on_raw(x)(x)), _number_terms, _interval_alpha)
ORDINAL_ALPHA = Coefficient(lambda x: _powers(on_ranks(x)(x)), _number_terms, _interval_alpha)
