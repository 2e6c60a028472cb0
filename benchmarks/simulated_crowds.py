"""Crowds of many shapes, on which the stronger stopping rule was designed and is checked."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tacomet.stats.ballots import Ballots

KINDS = ("alike", "mixed", "spammers", "biased", "adversaries")
LAYOUTS = ("open", "batches", "panel by item", "panel by annotator", "shuffled")
_ANSWERS = 10  # on offer for each item


class Simulated(NamedTuple):
    given: Ballots
    truth: NDArray[np.intp]


def simulate(kind: str, layout: str, seed: int) -> Simulated:
    """The seed also draws the size, the classes and their shares, the skill and the hard items."""
    random = np.random.default_rng([seed, KINDS.index(kind), LAYOUTS.index(layout)])
    n_items = int(random.choice([100, 300, 800]))
    n_classes = int(random.choice([2, 2, 2, 3, 4, 10]))
    n_annotators = _ANSWERS if layout.startswith("panel") else int(random.choice([30, 100, 200]))
    shares = random.dirichlet(np.full(n_classes, random.choice([2, 30])))
    truth = random.choice(n_classes, n_items, p=shares)
    items, annotators = _who_answers(random, layout, n_items, n_annotators)

    # An annotator perceives a class, which on a hard item misleads everyone alike.
    lure = (truth + random.integers(1, n_classes, n_items)) % n_classes
    hardness = random.beta(0.4, 0.4 / random.choice([0.002, 0.06, 0.15]), n_items)
    perceived = np.where(random.random(len(items)) < hardness[items], lure[items], truth[items])
    chances = _confusions(random, kind, n_annotators, n_classes)[annotators, perceived]
    answers = random.multinomial(1, chances).argmax(axis=1)
    return Simulated(Ballots(items, annotators, answers, n_items, n_classes), truth)


def large_crowd(n_answers: int, n_classes: int) -> Simulated:
    """Five answers an item, in no order, from 2,000 annotators of mixed skill."""
    random = np.random.default_rng(0)
    n_items, n_annotators = n_answers // 5, 2000
    truth = random.integers(n_classes, size=n_items)
    rows = random.permutation(n_answers)
    items, turns = np.divmod(rows, 5)
    stride = random.integers(1, n_annotators // 5, n_items)  # so that nobody answers an item twice
    annotators = random.integers(n_annotators, size=n_items)[items] + turns * stride[items]
    annotators %= n_annotators
    knows = random.random(n_answers) < random.beta(3, 2, n_annotators)[annotators]
    answers = np.where(knows, truth[items], random.integers(n_classes, size=n_answers))
    return Simulated(Ballots(items, annotators, answers, n_items, n_classes), truth)


def _who_answers(
    random: np.random.Generator, layout: str, n_items: int, n_annotators: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    items = np.repeat(np.arange(n_items), _ANSWERS)
    if layout.startswith("panel"):
        annotators = np.tile(np.arange(_ANSWERS), n_items)
        order = np.argsort(annotators if layout.endswith("annotator") else items, kind="stable")
        return items[order], annotators[order]
    zeal = 1 / np.arange(1, n_annotators + 1)  # a few people do most of the work
    batch = 20 if layout == "batches" else 1
    teams = [
        random.choice(n_annotators, _ANSWERS, replace=False, p=zeal / zeal.sum())
        for _ in range(n_items // batch)
    ]
    annotators = np.repeat(teams, batch, axis=0).ravel()
    order = random.permutation(len(items)) if layout == "shuffled" else np.arange(len(items))
    return items[order], annotators[order]


def _confusions(
    random: np.random.Generator, kind: str, n: int, n_classes: int
) -> NDArray[np.float64]:
    """Each annotator knows the class with the probability of their skill, or else guesses."""
    usual = random.uniform(0.5, 0.9)
    likeness = 100 if kind == "alike" else 5
    skill = random.beta(likeness * usual, likeness * (1 - usual), n)
    guesses = random.dirichlet(np.full(n_classes, 0.5 if kind == "biased" else 10), n)
    knows = np.tile(np.eye(n_classes), (n, 1, 1))
    if kind == "spammers":
        spams = random.random(n) < 0.3
        skill[spams] = 0
        guesses[spams] = random.dirichlet(np.ones(n_classes), spams.sum())
    if kind == "biased":
        skill *= random.uniform(0.5, 1, n)
    if kind == "adversaries":
        knows[random.random(n) < 0.12] = np.roll(np.eye(n_classes), 1, axis=1)
    return np.asarray(
        skill[:, None, None] * knows + (1 - skill[:, None, None]) * guesses[:, None, :]
    )
