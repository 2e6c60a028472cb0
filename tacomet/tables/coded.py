"""A long table read by column, each distinct cell being checked and kept once.

It reads what `read_table` reads. A CSV file with nothing irregular in it takes a quicker way.
"""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import batched, count
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tacomet.errors import InputError
from tacomet.tables import formulas, limits
from tacomet.tables.columns import Column, locate
from tacomet.tables.delimited import unchecked_rows
from tacomet.tables.grid import header_at
from tacomet.tables.reading import TableFile, checked_cells, is_json, read_table

_ROWS_AT_ONCE = 512  # few enough to stay in the processor's cache between columns


class Cells(NamedTuple):
    """One column. Row r holds texts[codes[r]], and the texts are in order of first appearance."""

    texts: list[str]
    codes: NDArray[np.intp]

    def map(self, change: Callable[[str], str]) -> Cells:
        """Texts that become equal get one code."""
        coder = _Coder()
        coder.add(map(change, self.texts))
        texts, codes = coder.cells()
        return Cells(texts, codes[self.codes])

    def where(self, test: Callable[[str], object]) -> NDArray[np.bool_]:
        passed: NDArray[np.bool_] = np.array(list(map(test, self.texts)), dtype=bool)
        return passed[self.codes]

    def at(self, rows: NDArray[np.intp]) -> Cells:
        """Only those rows, and only their texts."""
        codes = self.codes[rows]
        first = np.full(len(self.texts), len(codes))
        np.minimum.at(first, codes, np.arange(len(codes)))
        order = np.argsort(first, kind="stable")
        kept = order[: np.count_nonzero(first < len(codes))].tolist()
        return Cells([self.texts[code] for code in kept], np.argsort(order)[codes])

    def by_row(self) -> list[str]:
        return list(map(self.texts.__getitem__, self.codes.tolist()))


class CodedTable(NamedTuple):
    numbers: NDArray[np.intp]  # of the rows, as a message gives them
    columns: list[Cells]


def read_coded(file: TableFile, columns: Sequence[Column]) -> CodedTable:
    # Whatever stops the quick way, the careful one passes over it or names its row.
    with suppress(InputError, UnicodeDecodeError, csv.Error):
        if not file.sheets and not is_json(file) and (table := _read_regular(file, columns)):
            return table
    coders = [_Coder() for _ in columns]
    waiting: list[Sequence[str]] = []

    def flush() -> None:
        for at, coder in enumerate(coders):
            coder.add(map(itemgetter(at), waiting))
        waiting.clear()

    def add(number: int, *cells: str) -> int:
        waiting.append(cells)
        if len(waiting) == _ROWS_AT_ONCE:
            flush()
        return number

    numbers = read_table(file, columns, add, numbered=True)
    flush()
    return CodedTable(np.array(numbers, dtype=np.intp), [coder.cells() for coder in coders])


def _read_regular(file: TableFile, columns: Sequence[Column]) -> CodedTable | None:
    """None if a row is of another width than the header, may be blank or may repeat the header."""
    rows, top = unchecked_rows(file.open_text, columns)
    header = formulas.restore(header_at(rows, top))
    positions = locate(header, columns)
    coders = {at: _Coder() for at in positions if at is not None}
    size = 0
    for some in batched(rows, _ROWS_AT_ONCE, strict=False):
        size += len(some)
        if set(map(len, some)) != {len(header)}:
            if any(len(row) != len(header) for row in some if row):
                return None
            if any(some[list(map(bool, some)).index(False) :]) or any(rows):
                return None
            size -= some.count([])  # empty lines at the very end
            some = tuple(filter(None, some))
        if size > limits.ROWS:
            return None
        for at, coder in coders.items():
            coder.add(map(itemgetter(at), some))
    found = {at: _checked(coder.cells()) for at, coder in coders.items()}
    anchor, cells = next(iter(found.items()))
    if (
        not size
        or not header[-1]
        or {"", header[anchor]} & {t.strip("\ufeff ") for t in cells.texts}
    ):
        return None
    absent = Cells([""], np.zeros(size, np.intp))
    return CodedTable(
        np.arange(size) + top + 2, [absent if at is None else found[at] for at in positions]
    )


def _checked(cells: Cells) -> Cells:
    texts = checked_cells(formulas.restore(cells.texts))
    if texts == cells.texts:
        return cells
    return cells.map(dict(zip(cells.texts, texts, strict=True)).__getitem__)


class _Coder:
    def __init__(self) -> None:
        self._known: dict[str, int] = defaultdict(count().__next__)
        self._codes: list[int] = []

    def add(self, texts: Iterable[str]) -> None:
        self._codes += map(self._known.__getitem__, texts)

    def cells(self) -> Cells:
        return Cells(list(self._known), np.fromiter(self._codes, np.intp, len(self._codes)))
