"""CSV and TSV. The separator is whichever one splits a row into the wanted column names."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, TextIO

from tacomet.errors import InputError
from tacomet.tables import formulas, limits
from tacomet.tables.columns import Column, too_many_columns
from tacomet.tables.grid import (
    Fits,
    check_height,
    find_header,
    find_start,
    grid_stretches,
    header_at,
    top_of,
)
from tacomet.tables.stretches import Stretch, in_stretches

_SEPARATORS = ",\t;|"
_QUOTE_PROBLEM = 'a quotation mark (") opens a cell, but the closing one is not at its very end'
_CHARACTERS_AT_ONCE = 2**15
_MOST_SEPARATORS = 10_000_000  # in one stretch of rows, with those inside quoted cells


def delimited_stretches(
    open_text: Callable[[], TextIO], columns: Sequence[Column], headless: Fits | None
) -> Iterator[Stretch]:
    start = headless and _find_start(open_text, headless)
    separator, top = start or _find_layout(open_text, columns)
    rows = chain.from_iterable(_rows(open_text, separator))
    return grid_stretches(rows, top, columns, exact=True, headless=bool(start))


def delimited_header(open_text: Callable[[], TextIO], columns: Sequence[Column]) -> list[str]:
    separator, header_index = _find_layout(open_text, columns)
    return formulas.restore(header_at(_top_rows(open_text(), separator), header_index))


def delimited_tops(open_text: Callable[[], TextIO]) -> list[list[list[str]]]:
    return [_top_rows(open_text(), separator) for separator in _SEPARATORS]


def _find_start(open_text: Callable[[], TextIO], fits: Fits) -> tuple[str, int] | None:
    """The separator, and the index of the first row."""
    for separator, rows in zip(_SEPARATORS, delimited_tops(open_text), strict=True):
        if (start := find_start(rows, fits)) is not None:
            return separator, start
    return None


def _find_layout(open_text: Callable[[], TextIO], columns: Sequence[Column]) -> tuple[str, int]:
    """The separator, and the index of the header's row."""
    headers = {sep: find_header(_top_rows(open_text(), sep), columns) for sep in _SEPARATORS}
    top = open_text().readline(4096)  # with no header, the message should still list the cells
    separator = max(headers, key=lambda sep: (headers[sep][0], top.count(sep)))
    return separator, headers[separator][1]


def _top_rows(text: TextIO, separator: str) -> list[list[str]]:
    with suppress(csv.Error):  # reading in earnest names the row
        return top_of(next(_split(text, separator), []))
    return []


def _split(text: TextIO, separator: str, **dialect: Any) -> Iterator[list[list[str]]]:
    """Stretches of rows. A cell takes twenty times its bytes, so lines are counted over first."""
    separators, height, longest = 0, 0, limits.LINE_CHARACTERS

    def lines() -> Iterator[TextIO]:
        nonlocal separators
        while some := text.read(_CHARACTERS_AT_ONCE):
            if len(ending := text.readline(longest + 1)) > longest:
                limit = limits.in_megabytes(longest)
                raise InputError(f"a line is longer than the limit of {limit}")
            some += ending
            if (separators := separators + some.count(separator)) > _MOST_SEPARATORS:
                raise too_many_columns()
            yield io.StringIO(some)

    reader = csv.reader(
        chain.from_iterable(lines()), delimiter=separator, skipinitialspace=True, **dialect
    )
    for rows in in_stretches(reader):
        check_height(height := height + len(rows))
        separators = 0
        yield rows


def _holds(text: TextIO, mark: str) -> bool:
    """Seeing that a file has none is far quicker than looking through its cells."""
    return any(mark in piece for piece in iter(lambda: text.read(_CHARACTERS_AT_ONCE), ""))


def _quotes_enclose_cells(open_text: Callable[[], TextIO]) -> bool:
    """Not if one is never closed, or if two stray ones would swallow the rows between them."""
    if not _holds(open_text(), '"'):
        return False
    try:
        for row in chain.from_iterable(_split(text := open_text(), "\t", strict=True)):
            lines = "\t".join(row).split("\n")
            if (
                len(row) > 2
                and len(lines) > 1
                and {line.count("\t") + 1 for line in lines} == {len(row)}
                # Spreadsheets end a row with CRLF, and a line within a cell with LF.
                and not isinstance(text.newlines, tuple)
            ):
                return False
    except csv.Error:
        return False
    return True


def _rows(open_text: Callable[[], TextIO], separator: str) -> Iterator[Iterable[list[str]]]:
    # Spreadsheets quote cells in a TSV file. Scripts do not, and their quotation marks are text.
    quoted_cells = separator != "\t" or _quotes_enclose_cells(open_text)
    quoting = csv.QUOTE_MINIMAL if quoted_cells else csv.QUOTE_NONE
    number, has_apostrophes = 1, _holds(open_text(), "'")
    try:
        for rows in _split(open_text(), separator, quoting=quoting, strict=True):
            is_defused = has_apostrophes and formulas.any_defused(chain(*rows))
            yield map(formulas.restore, rows) if is_defused else rows
            number += len(rows)
    except csv.Error as error:
        too_long = f"a cell is longer than {limits.CELL_CHARACTERS:,} characters, or "
        cause = (too_long if "field limit" in str(error) else "") + _QUOTE_PROBLEM
        raise InputError(f"row {number}: {cause}") from None
