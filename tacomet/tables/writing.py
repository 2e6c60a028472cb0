"""Writing a table as JSONL, CSV, TSV or Excel, so that it reads back equal."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain, count
from operator import itemgetter
from pathlib import Path
from typing import IO

from tacomet.errors import InputError
from tacomet.files import replacing
from tacomet.tables import formulas

Cell = str | int | float | bool | None
Rows = Iterable[Sequence[Cell]]

TABLE_SUFFIXES = (".jsonl", ".csv", ".tsv", ".xlsx")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_ROWS_IN_A_PIECE = 512


def save_table(path: Path, header: Sequence[str], rows: Rows) -> int:
    """Write the format that the name ends in, and return the number of rows."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"{path}: the name must end in one of {', '.join(TABLE_SUFFIXES)}")
    with replacing(path) as file:
        return write_table(file, path.suffix.lower(), header, rows)


def write_table(file: IO[bytes], suffix: str, header: Sequence[str], rows: Rows) -> int:
    if suffix == ".xlsx":
        return _write_workbook(file, header, rows)
    read = count()
    file.writelines(text_pieces(suffix, header, map(itemgetter(0), zip(rows, read, strict=False))))
    return next(read)


def text_pieces(suffix: str, header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """A JSONL, CSV or TSV file, a piece at a time."""
    pieces = batched(rows, _ROWS_IN_A_PIECE, strict=False)
    if suffix == ".jsonl":
        encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
        for some in pieces:
            yield "".join(encode(dict(zip(header, r, strict=True))) + "\n" for r in some).encode()
        return
    for lines in map(formulas.defuse_rows, chain([[header]], pieces)):
        text = io.StringIO(newline="")
        csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",").writerows(lines)
        yield text.getvalue().encode()


def _write_workbook(file: IO[bytes], header: Sequence[str], rows: Rows) -> int:
    import xlsxwriter  # deferred: most commands write no workbook

    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        for number, row in enumerate(chain([header], rows)):
            if number >= _EXCEL_ROWS or len(row) > _EXCEL_COLUMNS:
                raise _beyond_excel("a worksheet holds 1,048,575 rows of 16,384 columns")
            for column, cell in enumerate(row):
                if not isinstance(cell, str):
                    sheet.write(number, column, cell)
                elif len(cell) > _EXCEL_CHARACTERS:  # xlsxwriter would cut it short
                    raise _beyond_excel(f"row {number + 1}: a cell holds 32,767 characters")
                elif cell.startswith("<r>") and cell.endswith("</r>"):
                    # xlsxwriter would take this for its own rich-text markup.
                    sheet.write_rich_string(number, column, cell[0], cell[1], cell[2:])
                else:
                    sheet.write_string(number, column, cell)
    return number


def _beyond_excel(limit: str) -> InputError:
    return InputError(f"{limit} in Excel; export to .csv or .jsonl")
