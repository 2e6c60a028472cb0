"""A workbook's table, which is on whichever sheet has the wanted columns."""

from collections.abc import Iterator, Sequence
from itertools import chain

from tacomet.errors import InputError
from tacomet.tables.columns import Column, listed
from tacomet.tables.grid import Fits, find_header, find_start, grid_stretches, header_at, top_of
from tacomet.tables.sheets import ErrorCell, Sheet
from tacomet.tables.stretches import Record, Stretch, by_column


def workbook_stretches(
    sheets: Sequence[Sheet], columns: Sequence[Column], headless: Fits | None
) -> Iterator[Stretch]:
    starts = [(sheet, find_start(sheet.rows(), headless)) for sheet in sheets] if headless else []
    if tables := [(sheet, top) for sheet, top in starts if top is not None]:
        _check_only_one([sheet.name for sheet, _ in tables])
    sheet, top = tables[0] if tables else _find_table(sheets, columns)
    for stretch in grid_stretches(sheet.rows(), top, columns, exact=False, headless=bool(tables)):
        if ErrorCell in map(type, chain(*stretch.columns)):
            yield from by_column(
                map(_unless_an_error, stretch.numbers, stretch.rows(), strict=True)
            )
        else:
            yield stretch


def workbook_header(sheets: Sequence[Sheet], columns: Sequence[Column]) -> list[str]:
    sheet, top = _find_table(sheets, columns)
    return header_at(sheet.rows(), top)


def _unless_an_error(number: int, cells: Sequence[str]) -> Record:
    if error := next((cell for cell in cells if isinstance(cell, ErrorCell)), None):
        return number, (), f"a cell shows the error {error}; type its text again"
    return number, cells, ""


def _find_table(sheets: Sequence[Sheet], columns: Sequence[Column]) -> tuple[Sheet, int]:
    """The table's sheet, and the index of the header's row."""
    headers = [find_header(top_of(sheet.rows()), columns) for sheet in sheets]
    best = max(range(len(sheets)), key=lambda index: headers[index][0])
    required = sum(column.required for column in columns)
    tables = [s.name for s, (known, _) in zip(sheets, headers, strict=True) if known == required]
    _check_only_one(tables)
    return sheets[best], headers[best][1]


def _check_only_one(tables: Sequence[str]) -> None:
    if len(tables) > 1:
        raise InputError(
            f"the sheets {listed(tables)} each hold such a table; save them as separate files"
        )
