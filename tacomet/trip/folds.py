"""Folds for cross-validation. A plausible story recurs in its pairs, so they stay together."""

import random
from collections.abc import Iterator, Sequence

from tacomet.errors import InputError
from tacomet.trip.pairs import Pair


def split_fold[P: Pair](
    pairs: Sequence[P], fold: int, count: int, seed: int = 0
) -> tuple[list[P], list[P]]:
    """The pairs to train on, and those held out in `fold`, which counts from 0."""
    stories = sorted({pair.story_id for pair in pairs})
    if not 2 <= count <= len(stories):
        raise InputError(f"folds: there must be from 2 to {len(stories)}, one for each base story")
    random.Random(seed).shuffle(stories)
    held_out = set(stories[fold::count])
    return (
        [pair for pair in pairs if pair.story_id not in held_out],
        [pair for pair in pairs if pair.story_id in held_out],
    )


def folds[P: Pair](
    pairs: Sequence[P], count: int, seed: int = 0
) -> Iterator[tuple[list[P], list[P]]]:
    return (split_fold(pairs, fold, count, seed) for fold in range(count))
