"""Numbered columns. `q0`, `q1`, … are the family `q#`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from tacomet.tables import name_key

Family = dict[int, str]  # each member's name, by its number

_MOST_NUMBERS = 8  # in one name
_NUMBER = re.compile(r"(?<![0-9])[0-9]{1,9}(?![0-9])")


def families(names: Iterable[str]) -> dict[str, Family]:
    """A name with two numbers is in two families."""
    found: dict[str, Family] = defaultdict(dict)
    for name in names:
        for number in islice(_NUMBER.finditer(name), _MOST_NUMBERS):
            found[f"{name[: number.start()]}#{name[number.end() :]}"][int(number[0])] = name
    return dict(found)


def named_by(pattern: str, names: Iterable[str]) -> list[str]:
    """The one column that a user's name means, or the members of the family that it means."""
    names = list(names)
    if pattern in names:
        return [pattern]
    members = [
        name
        for template, family in families(names).items()
        if same(template, pattern)
        for name in family.values()
    ]
    return members or [name for name in names if same(name, pattern)]


def same(one: str, other: str) -> bool:
    """Whatever the letter case and the marks between words, but `q1_1` is not `q11`."""
    return spelling(one) == spelling(other)


@lru_cache(maxsize=256)  # one name is held against many
def spelling(name: str) -> tuple[str, ...]:
    """Equal for names that are the `same`."""
    parts = re.split(r"([0-9]+|#)", unicodedata.normalize("NFKC", name))
    return tuple(part if part == "#" else name_key(part) for part in parts)
