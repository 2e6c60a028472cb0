"""Each panel's label, by the published method and by the others that are held against it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tacomet.analysis.coded import Coded
from tacomet.stats.annotator_model import bias_and_noise
from tacomet.stats.arrays import Flags, Floats, ratio, sums_by
from tacomet.stats.dawid_skene import dawid_skene


class Labels(NamedTuple):
    """A number or, where there are classes, a row that shares 1 among those in first place."""

    by_panel: Floats  # NaN where there is no label
    without: Floats | None = None  # by answer: its panel's label had it not been given

    def score(self, weights: Floats) -> Labels:
        """One number from each row of classes."""
        return Labels(*(None if each is None else each @ weights for each in self))  # type: ignore[arg-type]


def headline_name(coded: Coded) -> str:
    if _settled(coded):
        return "adaptive rule"
    return "majority" if coded.classes else "mean"


def headline(coded: Coded, *, split_ties: bool = False) -> Labels:
    """The mean or the majority, as Murata and Kawahara (2024) take them.

    A final tie is for no class, and an open one has no label yet. A tie is split in a preference,
    and where an excluded answer has been put back, since six answers tie where five would not.
    """
    if not coded.classes:
        return means(coded, coded.values)
    marks, votes = _votes(coded)
    shares, rest = _leaders(votes), _leaders(votes[coded.panels] - marks)
    without = np.where(np.isnan(rest), marks, rest)
    for panel, label in _settled(coded).items():
        shares[panel] = [name == label for name in coded.classes]
    is_tied = shares.max(axis=1) < 1
    if not split_ties and coded.scale.kind != "preference":
        shares[is_tied & ~coded.put_back] = 0
    shares[::2][is_tied[::2] & (coded.sizes[::2] < coded.quotas)] = np.nan
    return Labels(shares, without)


def tied_panels(coded: Coded) -> Flags:
    if not coded.classes:
        return np.zeros(len(coded.sizes), bool)
    is_tied = _leaders(_votes(coded)[1]).max(axis=1) < 1
    is_tied[list(_settled(coded))] = False
    return np.asarray(is_tied)


def _settled(coded: Coded) -> dict[int, str]:
    """By panel, the labels on which adaptive collection's stronger form stopped."""
    return {
        panel: labels[coded.scale.name]
        for at, item in enumerate(coded.study.items)
        for panel, labels in ((2 * at, item.settled_as), (2 * at + 1, item.carried_as))
        if coded.scale.name in labels and coded.sizes[panel] and not coded.put_back[panel]
    }


def means(coded: Coded, values: Floats) -> Labels:
    totals, sizes = np.bincount(coded.panels, values, len(coded.sizes)), coded.sizes.astype(float)
    rest = ratio(totals[coded.panels] - values, sizes[coded.panels] - 1)
    lowest = values.min(initial=np.inf)  # a huge answer can round the rest of its panel to nothing
    return Labels(ratio(totals, sizes), np.where(np.isnan(rest), values, np.maximum(rest, lowest)))


def alternatives(coded: Coded) -> dict[str, Callable[[], Labels]]:
    if coded.classes:
        return {"Dawid-Skene": lambda: _dawid_skene(coded)}
    if coded.scale.kind != "interval":
        return {
            "median": lambda: Labels(_medians(coded)),
            "annotator model": lambda: Labels(_modelled(coded, coded.values)),
        }
    logs = np.log(coded.values)
    return {
        "geometric mean": lambda: Labels(np.exp(means(coded, logs).by_panel)),
        "median": lambda: Labels(_medians(coded)),
        "annotator model": lambda: Labels(np.exp(_modelled(coded, logs))),
    }


def _votes(coded: Coded) -> tuple[Floats, Floats]:
    marks = np.eye(len(coded.classes))[coded.values.astype(np.intp)]
    return marks, sums_by(coded.panels, marks, len(coded.sizes))


def _leaders(votes: Floats) -> Floats:
    is_first = ((votes >= votes.max(axis=1, keepdims=True) - 1e-9) & (votes > 0)).astype(float)
    return ratio(is_first, is_first.sum(axis=1, keepdims=True))


def _medians(coded: Coded) -> Floats:
    ordered = coded.values[np.lexsort((coded.values, coded.panels))]
    medians, has = np.full(len(coded.sizes), np.nan), coded.sizes > 0
    starts, sizes = coded.starts[has], coded.sizes[has]
    medians[has] = (ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2
    return medians


def _modelled(coded: Coded, values: Floats) -> Floats:
    return bias_and_noise(coded.panels, coded.annotators, values, n_items=len(coded.sizes)).labels


def _dawid_skene(coded: Coded) -> Labels:
    answers, size = coded.values.astype(np.intp), len(coded.sizes)
    chances = dawid_skene(
        coded.panels, coded.annotators, answers, n_items=size, n_classes=len(coded.classes)
    )
    return Labels(_leaders(np.nan_to_num(chances)))
