"""A program that turns a workbook into lines of JSON, within limits on memory and time.

    python -m tacomet.sheet_cells MEMORY_BYTES CPU_SECONDS UNPACKED_BYTES CELLS < book.xlsx

A workbook of 2 KB can ask for gigabytes, by one far-away cell or one long text used many times,
and the library then ends its process. So it gets a process of its own.

Each line is {"sheet": name}, a list of that sheet's next rows, or {"refusal": why}.
"""

import io
import json
import resource
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import batched

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from tacomet.errors import InputError, quoted

_CELLS_IN_A_LINE = 4096

type _Cell = str | dict[str, str]  # the latter is {"error": "#NAME?"}


def main() -> None:
    memory, seconds, unpacked, cells = map(int, sys.argv[1:])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for kind, most in (resource.RLIMIT_AS, memory), (resource.RLIMIT_CPU, seconds):
        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
    try:
        for line in _lines(sys.stdin.buffer.read(), unpacked, cells):
            _send(line)
    except InputError as error:
        _send({"refusal": str(error)})
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        why = f"this is not a workbook that can be opened ({quoted(str(error), 100)})"
        _send({"refusal": _too_wide("a sheet", cells) if "Cell limit" in str(error) else why})


def _too_wide(sheet: str, cells: int) -> str:
    return (
        f"{sheet} spans more than the limit of {cells:,} cells in all; "
        "delete any cell that is far from the table"
    )


def _send(line: object) -> None:
    sys.stdout.buffer.write(json.dumps(line, ensure_ascii=False).encode() + b"\n")


def _lines(data: bytes, unpacked: int, cells: int) -> Iterator[object]:
    parts = zipfile.ZipFile(io.BytesIO(data)).filelist if data.startswith(b"PK") else []
    if sum(part.file_size for part in parts) > unpacked:
        raise InputError(f"the workbook unpacks to more than the limit of {unpacked >> 20:,} MB")
    excel = all(part.filename != "content.xml" for part in parts)  # not OpenDocument
    try:
        book, left = CalamineWorkbook.from_filelike(io.BytesIO(data)), cells
    except CalamineError:
        if excel:
            raise
        # OpenDocument's sheets are all read here, and the library does not say why it failed.
        raise InputError(_too_wide("this is no sound workbook, or a sheet", cells)) from None
    for name in book.sheet_names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=excel)
        if sheet.end is None:
            continue
        if (left := left - (sheet.end[0] + 1) * sheet.width) < 0:
            extent = f"reaches row {sheet.end[0] + 1:,} and column {sheet.end[1] + 1:,}"
            raise InputError(_too_wide(f"the sheet {quoted(name)} {extent}, and so", cells))
        yield {"sheet": name}
        yield from batched(_rows(sheet), _CELLS_IN_A_LINE // sheet.width + 1, strict=False)


def _rows(sheet: CalamineSheet) -> Iterator[list[_Cell]]:
    """A cell that is merged downwards holds for each of its rows, as it looks on screen."""
    assert sheet.start is not None
    merged_from = defaultdict(list)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        merged_from[top].append((column - sheet.start[1], bottom))
    carried: dict[int, tuple[_Cell, int]] = {}  # by column: the cell, and the last row it fills
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(rows):
        row = [cell if isinstance(cell, str) else _as_text(cell) for cell in cells]
        for column, (text, bottom) in carried.items():
            if number <= bottom:
                row[column] = text
        for column, bottom in merged_from.get(number, ()):
            if 0 <= column < len(row):
                carried[column] = row[column], bottom
        yield row if any(row) else []


def _as_text(value: object) -> _Cell:
    if isinstance(value, CellError):
        return "" if value.value == "#N/A" else {"error": value.value}  # #N/A is a missing value
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


if __name__ == "__main__":
    main()
