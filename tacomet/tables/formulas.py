"""Keeping text that looks like a formula as text when a spreadsheet opens a CSV file.

Such a cell is written with one more leading apostrophe, and read with one fewer.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

# Japanese Excel takes the full-width signs too.
_SIGNS = "=+-@\t\r\n＝＋－＠"
_FORMULA = re.compile(f"'*[{re.escape(_SIGNS)}]")
_FIRST = frozenset(f"'{_SIGNS}")  # ruling cells out by this saves a call for each


def defuse[T](row: Sequence[T]) -> list[T | str]:
    return [
        f"'{c}" if isinstance(c, str) and c and c[0] in _FIRST and _FORMULA.match(c) else c
        for c in row
    ]


def defuse_rows(rows: Sequence[Sequence[Any]]) -> Iterable[Sequence[Any]]:
    """Most stretches hold no such cell, which one look at their first characters shows."""
    firsts = {cell[:1] for cell in chain.from_iterable(rows) if isinstance(cell, str)}
    return rows if firsts.isdisjoint(_FIRST) else map(defuse, rows)


def any_defused(cells: Iterable[str]) -> bool:
    """Whether any cell may be: it starts with an apostrophe."""
    return "\0'" in "\0" + "\0".join(cells)


def restore(row: list[str]) -> list[str]:
    if not any_defused(row):
        return row
    return [c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in row]
