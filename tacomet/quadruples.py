"""The quadruple (head, relation, interval, tail), and its rules."""

from typing import NamedTuple

from tacomet.errors import InputError, quoted
from tacomet.intervals import Direction, parse_interval
from tacomet.languages import folded, readable

DIRECTION_OF: dict[str, Direction] = {"xNeed": "before", "xEffect": "after"}
_SPELLING = {relation.casefold(): relation for relation in DIRECTION_OF}

PromptKey = tuple[str, str, float | None]


class Quadruple(NamedTuple):
    """A row of a dataset, or a generation, whose `tail` is what the system wrote."""

    head: str
    relation: str
    time: str  # as written; empty in an ATOMIC triple
    seconds: float | None
    tail: str

    def prompt_key(self, language: str) -> PromptKey:
        """Equal for rows that ask the same thing, however words are spaced or intervals spelt."""
        return readable(self.head, language), self.relation, self.seconds


def make_quadruple(head: str, relation: str, time: str, tail: str) -> Quadruple:
    """Check a row's cells. The tail may be blank, since a system can write nothing."""
    if not head:
        raise InputError("the head is empty")
    if not relation:
        raise InputError("the relation is empty")
    relation = _SPELLING.get(folded(relation), relation)
    if not time:
        return Quadruple(head, relation, "", None, tail)
    if relation not in DIRECTION_OF:
        raise InputError(
            f"the relation {quoted(relation)} cannot have an interval; only xNeed and xEffect can"
        )
    interval = parse_interval(time)
    if interval.seconds == 0:
        raise InputError(f"the interval {quoted(time)} must be longer than zero")
    if interval.direction not in (None, DIRECTION_OF[relation]):
        raise InputError(f"the interval {quoted(time)} points the wrong way for {relation}")
    return Quadruple(head, relation, time, interval.seconds, tail)
