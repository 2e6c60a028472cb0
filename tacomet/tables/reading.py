"""Reading a table file of any kind into checked rows: all of them, or an error that names rows."""

from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import contextmanager, suppress
from itertools import islice

from tacomet.errors import InputError
from tacomet.tables import limits
from tacomet.tables.cells import UNSTORABLE, checked_cells
from tacomet.tables.columns import Column
from tacomet.tables.delimited import delimited_header, delimited_stretches, delimited_tops
from tacomet.tables.file import TableFile
from tacomet.tables.grid import Fits, top_of
from tacomet.tables.json_lines import Unnest, first_keys, json_header, json_records
from tacomet.tables.stretches import Record, Stretch, by_column
from tacomet.tables.workbook import workbook_header, workbook_stretches

PROBLEMS_SHOWN = 20
_FIRST_OBJECT_CHARACTERS = 2**20
_DAMAGED = "the text is damaged or mixes encodings; save it again as UTF-8"


def read_table[T](
    file: TableFile,
    columns: Sequence[Column],
    parse: Callable[..., T],
    *,
    unnest: Unnest | None = None,
    numbered: bool = False,
    headless: Fits | None = None,
    most: int | None = None,
) -> list[T]:
    """Call `parse` with each row's cells, in the order of `columns`, and return its results.

    Cells are text, trimmed; an absent optional column gives "". `parse` refuses a row by raising
    InputError. `unnest` turns one JSON object into several flat ones. With `numbered`, the row's
    number comes before its cells. A table whose first row passes the test `headless` has no
    header, and holds `columns` in order. `most` lowers the limit on rows.
    """
    rows: list[T] = []
    with gathering_problems(file, rows) as note:
        for unchecked in read_stretches(file, file.mapped(columns), unnest, headless, most):
            for stretch in _checked(unchecked):
                if stretch.problem:
                    note(f"row {stretch.numbers[0]}: {stretch.problem}")
                    continue
                parsed = map(parse, *[stretch.numbers] * numbered, *stretch.filled(), strict=True)
                for number in stretch.numbers:
                    try:
                        rows.append(next(parsed))
                    except InputError as error:
                        note(f"row {number}: {error}")
    return rows


def read_stretches(
    file: TableFile,
    columns: Sequence[Column],
    unnest: Unnest | None = None,
    headless: Fits | None = None,
    most: int | None = None,
) -> Iterator[Stretch]:
    """Within the limits on rows and on cells. What the cells hold is not yet checked."""
    most, count = most or limits.ROWS, 0
    if file.sheets:
        stretches = workbook_stretches(file.sheets, columns, headless)
    elif file.is_json:
        stretches = by_column(json_records(file.open_text().read(), columns, unnest))
    else:
        stretches = delimited_stretches(file.open_text, columns, headless)
    for stretch in stretches:
        if (count := count + len(stretch.numbers)) > most:
            raise InputError(f"there are more rows than the limit of {most:,}")
        if count * len(columns) > limits.CELLS:
            raise InputError(f"there are more cells than the limit of {limits.CELLS:,}")
        yield stretch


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
            names = workbook_header(file.sheets, landmarks)
        elif file.is_json:
            names = json_header(file.open_text().read())
        else:
            names = delimited_header(file.open_text, landmarks)
        checked_cells(names)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file.name}: {_DAMAGED}") from None
    return [name for name in names if name]


def first_rows(file: TableFile, header: Sequence[str], most: int) -> list[Sequence[str]]:
    """As they stand, for a preview. What cannot be read is left out, and `read_table` says why."""
    rows: list[Sequence[str]] = []
    with suppress(InputError, UnicodeDecodeError):
        columns = [Column(name, exact=True) for name in header]
        for stretch in islice(read_stretches(file, columns), most):
            rows.extend(islice(stretch.rows(), most - len(rows)))
    return [[UNSTORABLE.sub("\ufffd", cell) for cell in row] for row in rows]


def read_tops(file: TableFile) -> list[list[list[str]]]:
    """The first rows under each separator or on each sheet, for telling layouts apart cheaply.

    JSON gives one row, the keys of its first object. A file that cannot be read gives nothing,
    and `read_table` says why.
    """
    try:
        if file.sheets:
            return [top_of(sheet.rows()) for sheet in file.sheets]
        if file.is_json:
            return [[first_keys(file.open_text().read(_FIRST_OBJECT_CHARACTERS))]]
        return delimited_tops(file.open_text)
    except InputError, UnicodeDecodeError:
        return []


def _checked(stretch: Stretch) -> list[Stretch]:
    """All of its rows at once or, if any has a problem, each alone."""
    with suppress(InputError):
        return [stretch._replace(columns=list(map(checked_cells, stretch.columns)))]
    return list(by_column(map(_checked_row, stretch.numbers, stretch.rows(), strict=True)))


def _checked_row(number: int, cells: Sequence[str]) -> Record:
    try:
        return number, checked_cells(cells), ""
    except InputError as error:
        return number, (), str(error)
