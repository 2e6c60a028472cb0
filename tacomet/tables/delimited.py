"""CSV and TSV. The separator is whichever one splits a row into the wanted column names."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import TextIO

from tacomet.errors import InputError
from tacomet.tables import formulas, limits
from tacomet.tables.columns import Column, Record
from tacomet.tables.grid import Fits, find_header, find_start, grid_records, header_at
from tacomet.tables.stretches import stretches

_SEPARATORS = ",\t;|"
_QUOTE_PROBLEM = 'a quotation mark (") opens a cell, but the closing one is not at its very end'


def delimited_records(
    open_text: Callable[[], TextIO], columns: Sequence[Column], headless: Fits | None
) -> Iterator[Record]:
    start = headless and _find_start(open_text, headless)
    separator, top = start or _find_layout(open_text, columns)
    rows = chain.from_iterable(_checked(_reader(open_text, separator)))
    return grid_records(rows, top, columns, exact=True, headless=bool(start))


def unchecked_rows(
    open_text: Callable[[], TextIO], columns: Sequence[Column]
) -> tuple[Iterator[list[str]], int]:
    """Every row as the csv module gives it, and the index of the header's."""
    separator, top = _find_layout(open_text, columns)
    return _reader(open_text, separator), top


def delimited_header(open_text: Callable[[], TextIO], columns: Sequence[Column]) -> list[str]:
    separator, header_index = _find_layout(open_text, columns)
    return header_at(_top_rows(open_text(), separator), header_index)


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
    rows: list[list[str]] = []
    with suppress(csv.Error):  # reading in earnest names the row
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
        rows.extend(islice(reader, limits.ROWS_ABOVE_HEADER + 1))
    return rows


def _quotes_enclose_cells(text: TextIO) -> bool:
    """Not if one is never closed, or if two stray ones would swallow the rows between them."""
    try:
        for row in csv.reader(text, delimiter="\t", strict=True, skipinitialspace=True):
            lines = "\t".join(row).split("\n")
            if (
                len(row) > 2
                and len(lines) > 1
                and {line.count("\t") + 1 for line in lines} == {len(row)}
            ):
                return False
    except csv.Error:
        return False
    return True


def _reader(open_text: Callable[[], TextIO], separator: str) -> Iterator[list[str]]:
    # Spreadsheets quote cells in a TSV file. Scripts do not, and their quotation marks are text.
    quoted_cells = separator != "\t" or _quotes_enclose_cells(open_text())
    return csv.reader(
        open_text(),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted_cells else csv.QUOTE_NONE,
        strict=True,
        skipinitialspace=True,
    )


def _checked(reader: Iterator[list[str]]) -> Iterator[Iterable[list[str]]]:
    number = 1
    try:
        for rows in stretches(reader):
            yield map(formulas.restore, rows) if formulas.any_defused(chain(*rows)) else rows
            number += len(rows)
    except csv.Error as error:
        too_long = f"a cell is longer than {limits.CELL_CHARACTERS:,} characters, or "
        cause = (too_long if "field limit" in str(error) else "") + _QUOTE_PROBLEM
        raise InputError(f"row {number}: {cause}") from None
