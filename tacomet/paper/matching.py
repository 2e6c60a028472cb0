"""Holding rebuilt figures against released ones."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

# Far above the rounding of another processor or BLAS, and far below the last digit of a table.
TOLERANCE = 1e-6

# Text under these keys only puts other values into words, and a later release may reword it.
_WORDING = ("sentence", "undefined", "label")
ABSENT = "(absent)"


class Difference(NamedTuple):
    where: str  # such as systems[0].figures.valid.interval[1]
    released: Any
    rebuilt: Any


class Match(NamedTuple):
    numbers: int  # how many were released
    differences: list[Difference]


def match(released: Any, rebuilt: Any) -> Match:
    """Every released value must be there again. A later release may add keys."""
    pairs = list(_pairs(released, rebuilt, "", False))
    return Match(
        sum(_is_number(pair.released) for pair in pairs),
        [pair for pair in pairs if not _same(pair.released, pair.rebuilt)],
    )


def _pairs(old: Any, new: Any, where: str, is_wording: bool) -> Iterator[Difference]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            inner = f"{where}.{key}" if where else key
            yield from _pairs(value, new.get(key, ABSENT), inner, is_wording or key in _WORDING)
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield Difference(f"the length of {where}", len(old), len(new))
        for at, (one, other) in enumerate(zip(old, new, strict=False)):
            yield from _pairs(one, other, f"{where}[{at}]", is_wording)
    elif not (is_wording and isinstance(old, str) and isinstance(new, str) and new is not ABSENT):
        yield Difference(where, old, new)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _same(old: Any, new: Any) -> bool:
    if not (_is_number(old) and _is_number(new)):
        return type(old) is type(new) and old == new
    if isinstance(old, int) and isinstance(new, int):
        return old == new
    return math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
