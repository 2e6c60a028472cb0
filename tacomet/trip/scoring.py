"""The benchmark's three scores, each a share of all pairs."""

from collections.abc import Sequence
from typing import NamedTuple

from tacomet.trip.attributes import ATTRIBUTES
from tacomet.trip.pairs import Example, Prediction, States


class Scores(NamedTuple):
    accuracy: float
    consistency: float
    verifiability: float


TIERS = Scores._fields


def claims(states: States) -> States:
    """The states that verifiability counts: neither unknown nor the attribute's default."""
    return {key: value for key, value in states.items() if ATTRIBUTES[key[1]].is_claim(value)}


def tiers_passed(example: Example, prediction: Prediction) -> int:
    """0 for the wrong story, 1 if accurate, 2 if also consistent, 3 if also verifiable."""
    if prediction.label != example.label:
        return 0
    if prediction.conflict != example.conflict:
        return 1
    right = [
        gold.get(key, 0) == value
        for given, gold in (
            (prediction.effects, example.effects),
            (prediction.preconditions, example.preconditions),
        )
        for key, value in claims(given).items()
    ]
    return 3 if right and all(right) else 2


def shares(passed: Sequence[int]) -> Scores:
    """From each pair's `tiers_passed`."""
    return Scores(*(sum(tiers > tier for tiers in passed) / len(passed) for tier in range(3)))


def score(examples: Sequence[Example], predictions: Sequence[Prediction]) -> Scores:
    return shares([tiers_passed(*both) for both in zip(examples, predictions, strict=True)])


def gold_prediction(example: Example) -> Prediction:
    effects, preconditions = claims(example.effects), claims(example.preconditions)
    return Prediction(example.label, example.conflict, effects, preconditions)
