"""Rows of cells under a header, as CSV files and worksheets both hold them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from tacomet.errors import InputError, quoted
from tacomet.tables import limits
from tacomet.tables.columns import Column, count_known, listed, locate, too_many_columns
from tacomet.tables.stretches import Record, Stretch, by_column, in_stretches

Fits = Callable[[Sequence[str]], bool]  # whether a row is one of a table that has no header


def top_of(rows: Iterable[list[str]]) -> list[list[str]]:
    """The rows that may be the header, as wide as is needed to refuse one."""
    return [row[: limits.COLUMNS + 1] for row in islice(rows, limits.ROWS_ABOVE_HEADER + 1)]


def check_height(rows: int) -> None:
    """Of a text file, with its empty rows. Some programs leave one after every other."""
    if rows > 2 * (limits.ROWS + limits.ROWS_ABOVE_HEADER + 1):
        raise InputError(f"there are more rows than the limit of {limits.ROWS:,}")


def find_header(top: Iterable[Sequence[str]], columns: Sequence[Column]) -> tuple[int, int]:
    """The number of required columns in the likeliest header, and that row's index."""
    scored = [(count_known(row, columns), index) for index, row in enumerate(top) if any(row)]
    return max(scored, key=lambda pair: pair[0], default=(0, 0))


def find_start(rows: Iterable[Sequence[str]], fits: Fits) -> int | None:
    """The index of a headless table's first row. Only titles, of one cell, may be above it."""
    for index, row in enumerate(islice(rows, limits.ROWS_ABOVE_HEADER + 1)):
        cells = [cell.strip() for cell in row]
        if len(cells) > 1 and fits(cells):
            return index
        if sum(map(bool, cells)) > 1:
            break
    return None


def header_at(rows: Iterable[Sequence[str]], index: int) -> list[str]:
    header = next(islice(rows, index, None), None)
    if header is None:
        raise InputError("the file is empty")
    names = [name.strip() for name in header]
    if any(names[limits.COLUMNS :]):
        raise too_many_columns()
    return names[: limits.COLUMNS]


def grid_stretches(
    rows: Iterator[Sequence[str]],
    top: int,
    columns: Sequence[Column],
    *,
    exact: bool,
    headless: bool = False,
) -> Iterator[Stretch]:
    """The table that starts at index `top`. Empty rows and repeats of the header are passed over.

    With `exact`, a row must fit its header, since in a text file a stray or lost separator
    would otherwise shift or cut its cells unseen. A `headless` table has `columns` in order.
    """
    if headless:
        header, rows = [column.name for column in columns], islice(rows, top, None)
    else:
        header = header_at(rows, top)
    try:
        positions = locate(header, columns)
    except InputError as error:
        above = limits.ROWS_ABOVE_HEADER
        if count_known(header, columns) or next(islice(rows, above - top, None), None) is None:
            raise
        raise InputError(f"{error}, and be among the first {above + 1} rows") from None
    present = [at for at in positions if at is not None]
    if not present or not any(header):
        raise InputError(f"none of the columns {listed(c.name for c in columns)} is there")
    width, anchor = max(*present, *(at for at, name in enumerate(header) if name)) + 1, present[0]
    required = (at for at, column in zip(positions, columns, strict=True) if column.required)
    needed = max((at for at in required if at is not None), default=0)

    def one_by_one(stretch: list[Sequence[str]], first: int) -> Iterator[Record]:
        for number, row in enumerate(stretch, start=first):
            if not "".join(row).strip():
                continue
            if exact and (extra := "".join(row[width:]).strip()):
                advice = "put quotation marks round a cell that holds the separator"
                yield number, (), f"{quoted(extra)} is past the last column; {advice}"
            elif exact and len(row) <= needed:
                yield number, (), f"it ends before the {quoted(header[needed])} column"
            elif not _repeats(row := [*row, *[""] * (width - len(row))], header, anchor):
                yield number, ["" if at is None else row[at] for at in positions], ""

    def whole(stretch: list[Sequence[str]], first: int) -> Stretch | None:
        """None if a row is of another width, may be blank or may repeat the header."""
        try:
            every = list(zip(*stretch, strict=True))
        except ValueError:
            return None
        if len(every) != width:
            return None
        cells = set(every[anchor])
        if not all(map(str.strip, cells)) or f"{header[anchor]}\0" in "\0".join(cells) + "\0":
            return None
        wanted = [() if at is None else every[at] for at in positions]
        return Stretch(range(first, first + len(stretch)), wanted)

    first = top + (1 if headless else 2)
    for stretch in in_stretches(rows):
        if regular := whole(stretch, first):
            yield regular
        else:
            yield from by_column(one_by_one(stretch, first))
        first += len(stretch)


def _repeats(row: Sequence[str], header: Sequence[str], anchor: int) -> bool:
    return row[anchor].endswith(header[anchor]) and all(
        cell.strip("\ufeff ") == name for cell, name in zip(row, header, strict=False)
    )
