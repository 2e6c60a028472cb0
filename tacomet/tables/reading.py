"""Reading a table file of any kind into checked rows: all of them, or an error that names rows."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import batched, chain, islice
from pathlib import Path
from typing import Self, TextIO

import chardet

from tacomet.errors import InputError, quoted
from tacomet.tables import limits, workbook
from tacomet.tables.columns import Column, Record
from tacomet.tables.delimited import delimited_header, delimited_records, delimited_tops
from tacomet.tables.grid import Fits
from tacomet.tables.json_lines import Unnest, first_keys, json_header, json_records
from tacomet.tables.stretches import stretches

# What editors and spreadsheets write for English and Japanese. Fewer candidates, fewer wrong ones.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp932", "euc-jp", "cp1252"),
)
PROBLEMS_SHOWN = 20
_FIRST_OBJECT_CHARACTERS = 2**20
_DAMAGED = "the text is damaged or mixes encodings; save it again as UTF-8"
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_JSON_START = re.compile(r'\s*(\[\s*)?(\{\s*"|\{\s*\}|\]\s*$)|\s*\{[^\n]*\}\s*$', re.MULTILINE)


@dataclass(frozen=True)
class TableFile:
    name: str
    data: bytes
    # The user's word on which of its columns a reader's column is. "" says that it has none.
    mapping: Mapping[str, str] = field(default_factory=dict, compare=False)

    @classmethod
    def at(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                check_size(str(path), path.stat().st_size)
                return cls(str(path), file.read())
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror})") from None

    def mapped(self, columns: Sequence[Column]) -> list[Column]:
        names = [column.name for column in columns]
        if unknown := [name for name in self.mapping if name not in names]:
            raise InputError(f"{quoted(unknown[0])} cannot be mapped; use {', '.join(names)}")
        return [
            column
            if (name := self.mapping.get(column.name)) is None
            else Column(name, exact=True)
            if name
            else replace(column, name=f"(no {column.name})", aliases=(), overriding=(), exact=True)
            for column in columns
        ]

    def open_text(self) -> TextIO:
        if self._encoding is None:
            raise InputError("this is not a JSONL, CSV, TSV or Excel file")
        return io.TextIOWrapper(io.BytesIO(self.data), encoding=self._encoding)

    @cached_property
    def sheets(self) -> workbook.Sheets:
        """Empty unless this is a workbook."""
        return workbook.open_sheets(self.data) if self.data.startswith(workbook.SIGNATURES) else []

    @cached_property
    def _encoding(self) -> str | None:
        whole = len(self.data) + 1
        return chardet.detect(self.data, max_bytes=whole, include_encodings=_ENCODINGS)["encoding"]


def check_size(name: str, size: int) -> None:
    if size > limits.FILE_BYTES:
        raise InputError(f"{name}: the file is larger than the limit of 500 MB")


def read_table[T](
    file: TableFile,
    columns: Sequence[Column],
    parse: Callable[..., T],
    *,
    unnest: Unnest | None = None,
    numbered: bool = False,
    headless: Fits | None = None,
) -> list[T]:
    """Call `parse` with each row's cells, in the order of `columns`, and return its results.

    Cells are text, trimmed; an absent optional column gives "". `parse` refuses a row by raising
    InputError. `unnest` turns one JSON object into several flat ones. With `numbered`, the row's
    number comes before its cells. A table whose first row passes the test `headless` has no
    header, and holds `columns` in order.
    """
    rows: list[T] = []
    with gathering_problems(file, rows) as note:
        for stretch in stretches(_records(file, file.mapped(columns), unnest, headless)):
            for number, cells, problem in _checked(stretch):
                try:
                    if problem:
                        raise InputError(problem)
                    rows.append(parse(number, *cells) if numbered else parse(*cells))
                except InputError as error:
                    note(f"row {number}: {error}")
            if len(rows) > limits.ROWS:
                raise InputError(f"there are more rows than the limit of {limits.ROWS:,}")
    return rows


@contextmanager
def gathering_problems(file: TableFile, rows: Sized) -> Iterator[Callable[[str], None]]:
    """Yield a function that notes a problem. If any is noted, or `rows` stay empty, raise."""
    problems: list[str] = []

    def note(problem: str) -> None:
        problems.append(problem)
        if len(problems) == PROBLEMS_SHOWN:
            raise InputError(f"stopped after {PROBLEMS_SHOWN} problems; there may be more")

    try:
        yield note
    except InputError as error:
        problems.append(str(error))
    except UnicodeDecodeError:
        problems.append(_DAMAGED)
    if problems or not rows:
        lines = problems or ["there are no rows"]
        raise InputError("\n".join(f"{file.name}: {line}" for line in lines))


def read_header(file: TableFile, landmarks: Sequence[Column]) -> list[str]:
    """Every column's name, for a caller that cannot know them beforehand.

    The header is the row with the most of `landmarks`, none of which has to be there. To read a
    column, pass `Column(name, exact=True)` to `read_table`.
    """
    try:
        if file.sheets:
            names = workbook.workbook_header(file.sheets, landmarks)
        elif is_json(file):
            names = json_header(file.open_text().read())
        else:
            names = delimited_header(file.open_text, landmarks)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file.name}: {_DAMAGED}") from None
    return [name for name in names if name]


def first_rows(file: TableFile, header: Sequence[str], most: int) -> list[Sequence[str]]:
    """As they stand, for a preview. What cannot be read is left out, and `read_table` says why."""
    rows: list[Sequence[str]] = []
    with suppress(InputError, UnicodeDecodeError):
        records = _records(file, [Column(name, exact=True) for name in header], None, None)
        rows.extend(cells for _, cells, problem in islice(records, most) if not problem)
    return [[UNSTORABLE.sub("\ufffd", cell) for cell in row] for row in rows]


def read_tops(file: TableFile) -> list[list[list[str]]]:
    """The first rows under each separator or on each sheet, for telling layouts apart cheaply.

    JSON gives one row, the keys of its first object. A file that cannot be read gives nothing,
    and `read_table` says why.
    """
    try:
        if file.sheets:
            return workbook.workbook_tops(file.sheets)
        if is_json(file):
            return [[first_keys(file.open_text().read(_FIRST_OBJECT_CHARACTERS))]]
        return delimited_tops(file.open_text)
    except InputError, UnicodeDecodeError:
        return []


def _records(
    file: TableFile, columns: Sequence[Column], unnest: Unnest | None, headless: Fits | None
) -> Iterator[Record]:
    if file.sheets:
        return workbook.workbook_records(file.sheets, columns, headless)
    if is_json(file):
        return json_records(file.open_text().read(), columns, unnest)
    return delimited_records(file.open_text, columns, headless)


def _checked(records: list[Record]) -> Iterable[Record]:
    """All at once or, if any has a problem, each alone."""
    numbers, rows, problems = zip(*records, strict=True)
    try:
        if not any(problems):
            cells = batched(checked_cells(list(chain(*rows))), len(rows[0]), strict=True)
            return zip(numbers, cells, problems, strict=True)
    except InputError as error:
        problems = (str(error),)
    if len(records) == 1:
        return [(numbers[0], (), problems[0])]
    return [checked for record in records for checked in _checked([record])]


def is_json(file: TableFile) -> bool:
    return bool(_JSON_START.match(file.open_text().read(4096)))


def checked_cells(cells: Sequence[str]) -> list[str]:
    """Trimmed, and fit to be stored and exported."""
    joined = "".join(cells)
    if len(joined) > limits.CELL_CHARACTERS and max(map(len, cells)) > limits.CELL_CHARACTERS:
        raise InputError(f"a cell is longer than {limits.CELL_CHARACTERS:,} characters")
    if joined.isprintable():
        return list(map(str.strip, cells))
    if UNSTORABLE.search(joined):
        raise InputError("a cell holds a null character or half of a surrogate pair")
    return [clean_text(cell) for cell in cells]


def clean_text(text: str) -> str:
    """Trimmed, with one kind of line break, as every file format can carry it."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()
