"""TRIP (Storks et al., 2021): which story is plausible, where the other breaks, and why."""

from tacomet.trip.attributes import ATTRIBUTES, Attribute, attributes_of, is_person
from tacomet.trip.folds import folds, split_fold
from tacomet.trip.options import TripOptions, trip_options
from tacomet.trip.pairs import Example, Pair, Prediction, Problem, SentenceStates, States, Story
from tacomet.trip.reading import read_examples, read_pairs
from tacomet.trip.scoring import Scores, gold_prediction, score, tiers_passed

__all__ = [
    "ATTRIBUTES",
    "Attribute",
    "Example",
    "Pair",
    "Prediction",
    "Problem",
    "Scores",
    "SentenceStates",
    "States",
    "Story",
    "TripOptions",
    "attributes_of",
    "folds",
    "gold_prediction",
    "is_person",
    "read_examples",
    "read_pairs",
    "score",
    "split_fold",
    "tiers_passed",
    "trip_options",
]
