"""Keeping text that looks like a formula as text when a spreadsheet opens a CSV file.

Such a cell is written with one more leading apostrophe, and read with one fewer.
"""

import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_FIRST = frozenset("'=+-@\t\r")  # ruling cells out by this saves a call for each


def defuse[T](row: Sequence[T]) -> list[T | str]:
    return [
        f"'{c}" if isinstance(c, str) and c and c[0] in _FIRST and _FORMULA.match(c) else c
        for c in row
    ]


def any_defused(cells: Iterable[str]) -> bool:
    """Whether any cell may be: it starts with an apostrophe."""
    return "\0'" in "\0" + "\0".join(cells)


def restore(row: list[str]) -> list[str]:
    if not any_defused(row):
        return row
    return [c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in row]
