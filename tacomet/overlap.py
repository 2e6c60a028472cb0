"""Which of an earlier study's items are asked again, to measure how far a new crowd has drifted."""

import math
from collections.abc import Collection, Iterable
from itertools import islice

from tacomet.hashing import hash_value

FEWEST_FOR_A_SYSTEM = 50


def draw_overlap(
    crowds: Collection[set[str]], systems: Iterable[set[str]], share: float, seed: int
) -> set[str]:
    """A simple random sample of the items of each earlier crowd. No answer plays a part in it.

    A sample is the start of a seeded shuffle, long enough to hold the share, and 50 items both
    in all and of each system that rests mostly on that crowd (or as many as there are). A system
    that shares only a few items with it does not count, or nearly all would be asked again.
    """
    old = set().union(*crowds)
    mostly_old = [items for items in systems if 2 * len(items & old) >= len(items)]
    drawn: set[str] = set()
    for crowd in crowds:
        order = sorted(crowd, key=lambda item: hash_value([seed, "overlap", item]))
        resting = [
            items
            for items in mostly_old
            if len(items & crowd) == max(len(items & other) for other in crowds)
        ]
        lengths = [_length_to_hold(order, items) for items in (crowd, *resting)]
        drawn.update(order[: max(math.ceil(round(share * len(order), 6)), *lengths)])
    return drawn


def _length_to_hold(order: list[str], items: set[str]) -> int:
    places = (place for place, item in enumerate(order, start=1) if item in items)
    return max(islice(places, FEWEST_FOR_A_SYSTEM), default=0)
