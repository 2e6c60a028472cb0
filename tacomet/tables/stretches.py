"""Rows taken a few hundred at a time, so that one check can pass all of them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

_ROWS = 256  # few enough to stay in the processor's cache

# One row of a file: its number, the cells of the wanted columns, and why it has none, if so.
# A plain tuple, since naming it would slow the reading of every row.
Record = tuple[int, Sequence[str], str]


class Stretch(NamedTuple):
    """Rows by column, or else one row that cannot be read."""

    numbers: Sequence[int]
    columns: Sequence[Sequence[str]]  # the wanted ones. An absent one is empty, or all blanks.
    problem: str = ""

    def filled(self) -> list[Sequence[str]]:
        blank = [""] * len(self.numbers)
        return [column or blank for column in self.columns]

    def rows(self) -> Iterator[tuple[str, ...]]:
        return zip(*self.filled(), strict=True)


def in_stretches[Row](rows: Iterator[Row]) -> Iterator[list[Row]]:
    """If reading fails, the rows before the failure still come first."""
    while True:
        some: list[Row] = []
        try:
            some.extend(islice(rows, _ROWS))
        except Exception:
            if some:
                yield some
            raise
        if not some:
            return
        yield some


def by_column(records: Iterable[Record]) -> Iterator[Stretch]:
    for some in in_stretches(iter(records)):
        for problem, alike in groupby(some, itemgetter(2)):
            numbers, rows, _ = zip(*alike, strict=True)
            if problem:
                yield from (Stretch([number], (), problem) for number in numbers)
            else:
                yield Stretch(numbers, list(zip(*rows, strict=True)))
