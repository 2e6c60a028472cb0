"""A long table read by column, each distinct cell being checked and kept once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tacomet.errors import InputError
from tacomet.spellings import Spellings
from tacomet.tables.cells import checked_cells
from tacomet.tables.columns import Column
from tacomet.tables.file import TableFile
from tacomet.tables.reading import gathering_problems, read_stretches, read_table


class Cells(NamedTuple):
    """One column. Row r holds texts[codes[r]], and the texts are in order of first appearance."""

    texts: list[str]
    codes: NDArray[np.intp]

    def map(self, change: Callable[[str], str]) -> Cells:
        """Texts that become equal get one code."""
        coder = _Coder()
        coder.add(list(map(change, self.texts)))
        texts, codes = coder.cells()
        return Cells(texts, codes[self.codes])

    def respelled(self, known: Sequence[str] = ()) -> Cells:
        """Names that look the same become one: as `known` spells it, or as it first appears."""
        if "".join([*self.texts, *known]).isascii():
            return self
        return self.map(Spellings(known, names=True))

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
    """It reads what `read_table` reads, and refuses what that refuses."""
    coders = [_Coder() for _ in columns]
    numbers: list[Sequence[int]] = []
    is_sound = True
    with gathering_problems(file, numbers):
        for stretch in read_stretches(file, file.mapped(columns)):
            numbers.append(stretch.numbers)
            if not (is_sound := not stretch.problem):
                break
            for coder, cells in zip(coders, stretch.columns, strict=True):
                coder.add(cells)
    if is_sound:
        with suppress(InputError):
            return _table(numbers, [coder.cells() for coder in coders])
    read_table(file, columns, lambda *_: None)  # it names the rows at fault
    raise AssertionError("the two ways of reading disagree")


def _table(numbers: list[Sequence[int]], columns: list[Cells]) -> CodedTable:
    rows = np.concatenate(
        [np.arange(n.start, n.stop) if isinstance(n, range) else n for n in numbers]
    )
    # A column that some stretch leaves empty is absent, whatever blanks the others hold.
    absent = Cells([""], np.zeros(len(rows), np.intp))
    return CodedTable(rows, [_checked(c) if len(c.codes) == len(rows) else absent for c in columns])


def _checked(cells: Cells) -> Cells:
    if (texts := checked_cells(cells.texts)) == cells.texts:
        return cells
    return cells.map(dict(zip(cells.texts, texts, strict=True)).__getitem__)


class _Coder:
    def __init__(self) -> None:
        self._known: dict[str, int] = defaultdict(count().__next__)
        self._codes: list[int] = []

    def add(self, texts: Sequence[str]) -> None:
        if len(texts) > 1:  # one call looks them all up
            self._codes += itemgetter(*texts)(self._known)
        else:
            self._codes += [self._known[text] for text in texts]

    def cells(self) -> Cells:
        return Cells(list(self._known), np.fromiter(self._codes, np.intp, len(self._codes)))
