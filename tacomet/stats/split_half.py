"""How well the labels would agree with another crowd's, and the ceiling that this sets.

Each item's answers are split in two at random, and each half's mean is a label. With r the
correlation between the halves over items, pooled over several splits:

    reliability = 2 r / (1 + r)        (Spearman and Brown)
    ceiling     = sqrt(reliability)    the correlation of a perfect system with these labels

An odd number of answers makes unequal halves, which lowers r a little.
"""

import math

import numpy as np

from tacomet.stats.annotator_variance import centred_pulls
from tacomet.stats.arrays import Floats, Ints, ratio, runs
from tacomet.stats.bootstrap import Estimate, Grouping, gradient
from tacomet.stats.correlation import Axis, moments, pearson

_MOST_SPLITS = 8
_ANSWERS_SPLIT = 20_000  # in all; the more items, the less a split's own chance matters


def split_half(items: Ints, values: Floats, groups: Grouping, scale: Axis) -> Estimate:
    """`items` and `values` are by answer, and `groups` by item. Some item must have two answers."""
    paired = np.bincount(items)[items] > 1
    used, items = np.unique(items[paired], return_inverse=True)
    values, sizes = values[paired], np.bincount(items)
    places = runs(np.zeros_like(sizes), sizes)
    terms, without = np.zeros((len(used), 6)), np.zeros((len(items), 6))
    shuffler, halves = np.random.default_rng(0), np.empty_like(items)
    for _ in range(min(max(_ANSWERS_SPLIT // len(items), 2), _MOST_SPLITS)):
        order = np.argsort(items + shuffler.random(len(items)))
        halves[order] = 2 * items[order] + places % 2
        counts, totals = np.bincount(halves), np.bincount(halves, values)
        means = totals / counts
        rescale = scale(means)
        labels = rescale(means)
        terms += moments(labels[::2], labels[1::2])
        rest = ratio(totals[halves] - values, counts[halves].astype(float) - 1)
        own = rescale(np.where(np.isnan(rest), values, np.maximum(rest, values.min())))
        other, is_second = labels[halves ^ 1], halves % 2 == 1
        without += moments(np.where(is_second, other, own), np.where(is_second, own, other))
    sums = groups[used].sums(terms)
    pulls = np.zeros(len(paired))
    pulls[paired] = centred_pulls(without @ gradient(pearson, sums[0]), items)
    return Estimate(pearson(sums), groups[used].present, pulls)


def reliability(between_halves: float) -> float:
    return 2 * between_halves / (1 + between_halves) if between_halves > 0 else 0.0


def ceiling(between_halves: float) -> float:
    return math.sqrt(reliability(between_halves))
