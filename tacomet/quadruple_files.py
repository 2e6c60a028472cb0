"""Files of quadruples: the released nested JSONL, and flat tables."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from tacomet.errors import InputError, quoted
from tacomet.intervals import parse_interval
from tacomet.languages import folded
from tacomet.numerals import plain_number, read_number
from tacomet.quadruples import Quadruple, make_quadruple
from tacomet.tables import Cell, Column, TableFile, read_table

SPLITS = ("train", "test")
EXPORT_COLUMNS = ("head", "relation", "time", "seconds", "tail", "split")

HEAD = Column("head", ("event", "head event"))
RELATION = Column("relation", ("rel",))
TAIL = Column("tail", ("tail event", "inference"))
SPLIT = Column("split", required=False)

_PROMPT_COLUMNS = (
    HEAD,
    RELATION,
    Column("time", ("interval", "time interval", "duration"), required=False),
    Column("unit", ("units", "time unit"), required=False),
    Column("seconds", required=False),
)
_SYSTEM = Column("system", ("model",), required=False)
# Beside one of these, a tail column holds the reference.
_WRITTEN = ("generation", "generations", "generated", "generated tail", "generated text", "output")
_PREDICTED = ("prediction", "predicted", "predicted tail", "pred", "hypothesis")
_GENERATION = Column("tail", TAIL.aliases, overriding=(*_WRITTEN, *_PREDICTED))
_MONTHS_DIFFER_BY = 0.05  # another tool's month may have 31 days
_REFERENCE = Column("reference", ("ref", "gold"), required=False)
_SPLIT_SPELLINGS = {"": "", "train": "train", "training": "train", "trn": "train"}
_SPLIT_SPELLINGS |= {"test": "test", "testing": "test", "tst": "test"}
_shared = lru_cache(maxsize=4096)(str)  # the rows of a head hold one copy of its text


def read_dataset[T](file: TableFile, keep: Callable[[Quadruple, str], T]) -> list[T]:
    """`keep` gets each row and its split ("" if the file does not say), and may refuse it."""

    def parse(tail: str, split: str, head: str, relation: str, time: str, unit: str, s: str) -> T:
        if not tail:
            raise InputError("the tail is empty")
        return keep(_quadruple(tail, head, relation, time, unit, s), read_split(split))

    return read_table(file, (TAIL, SPLIT, *_PROMPT_COLUMNS), parse, unnest=_unnest)


def read_generations[T](file: TableFile, keep: Callable[[Quadruple, str, str], T]) -> list[T]:
    """As `read_dataset`, but a tail may be blank, and `keep` also gets the row's reference."""
    systems: list[str] = []

    def parse(tail: str, reference: str, system: str, split: str, *prompt: str) -> T:
        if not systems:
            systems.append(system)
        if system != systems[0]:
            raise InputError(
                f"it is from {quoted(system)}, but earlier rows are from {quoted(systems[0])}; "
                "give each system a file of its own"
            )
        return keep(_quadruple(tail, *prompt), read_split(split), reference)

    columns = (_GENERATION, _REFERENCE, _SYSTEM, SPLIT, *_PROMPT_COLUMNS)
    return read_table(file, columns, parse, unnest=_unnest)


def split_in_name(file_name: str) -> str | None:
    """`mrph_test.jsonl` holds the test split."""
    words = re.findall("[a-z]+", PurePath(file_name).stem.casefold())
    named = {_SPLIT_SPELLINGS[word] for word in words if word in _SPLIT_SPELLINGS}
    return named.pop() if len(named) == 1 else None


def export_rows(rows: Iterable[Quadruple], split: str) -> Iterator[tuple[Cell, ...]]:
    for head, relation, time, seconds, tail in rows:
        yield head, relation, time, None if seconds is None else plain_number(seconds), tail, split


def _quadruple(tail: str, head: str, relation: str, time: str, unit: str, length: str) -> Quadruple:
    if not head:
        raise InputError("the head is empty")
    relation, time, seconds = _relation_and_interval(relation, time, unit, length)
    cells = _shared(head), relation, time, seconds, tail
    return tuple.__new__(Quadruple, cells)  # in half the time of Quadruple(*cells)


@lru_cache(maxsize=4096)  # a file has few of these, so its rows share both the check and the text
def _relation_and_interval(relation: str, *when: str) -> tuple[str, str, float | None]:
    return make_quadruple("X", relation, _time(*when), "")[1:4]


def _time(time: str, unit: str, seconds: str) -> str:
    """The interval's text, from whichever of these columns the file has."""
    if time and unit and read_number(time) is not None:
        time = f"{time} {unit}"
    if not seconds:
        return time
    number = read_number(seconds)
    if number is None:
        raise InputError(f"{quoted(seconds)} is not a number of seconds")
    if not time or read_number(time) == number:
        return "1 second" if number == 1 else f"{plain_number(float(number))} seconds"
    if not math.isclose(parse_interval(time).seconds, number, rel_tol=_MONTHS_DIFFER_BY):
        raise InputError(f"the time is {quoted(time)}, but the seconds are {quoted(seconds)}")
    return time


@lru_cache(maxsize=16)
def read_split(text: str) -> str:
    try:
        return _SPLIT_SPELLINGS[folded(text)]
    except KeyError:
        raise InputError(f"the split is {quoted(text)}, but must be train or test") from None


def _unnest(record: dict[str, Any]) -> Iterable[dict[str, Any]]:
    """Flatten `{"head": …, "inferences": {relation: {interval: tail}}}`. Others pass through."""
    key = _nesting_key(tuple(record))
    return [record] if key is None else _flattened(record, key)


@lru_cache(maxsize=16)
def _nesting_key(keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if key.casefold() == "inferences"), None)


def _flattened(record: dict[str, Any], key: str) -> Iterator[dict[str, Any]]:
    misshapen = InputError('"inferences" must look like {"xNeed": {"3 days": "X packs"}}')
    by_relation = record.pop(key)
    if not isinstance(by_relation, dict):
        raise misshapen
    for relation, by_time in by_relation.items():
        if not isinstance(by_time, dict | None):
            raise misshapen
        for time, tails in (by_time or {}).items():
            # A round trip through Arrow gives every head every interval, most of them null.
            for tail in tails if isinstance(tails, list) else [tails]:
                if tail is not None:
                    yield record | {"relation": relation, "time": time, "tail": tail}
