"""Rows of cells under a header, as CSV files and worksheets both hold them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice, repeat
from operator import itemgetter

from tacomet.errors import InputError, quoted
from tacomet.tables import limits
from tacomet.tables.columns import Column, Record, count_known, locate
from tacomet.tables.stretches import stretches

Fits = Callable[[Sequence[str]], bool]  # whether a row is one of a table that has no header


def find_header(rows: Iterable[Sequence[str]], columns: Sequence[Column]) -> tuple[int, int]:
    """The number of required columns in the likeliest header, and that row's index."""
    top = islice(rows, limits.ROWS_ABOVE_HEADER + 1)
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
    return [name.strip() for name in header]


def grid_records(
    rows: Iterator[Sequence[str]],
    top: int,
    columns: Sequence[Column],
    *,
    exact: bool,
    headless: bool = False,
) -> Iterator[Record]:
    """The table that starts at index `top`. Empty rows and repeats of the header are passed over.

    With `exact`, a row must fit its header, since in a text file a stray or lost separator
    would otherwise shift or cut its cells unseen. A `headless` table has `columns` in order.
    """
    if headless:
        header, rows = [column.name for column in columns], islice(rows, top, None)
    else:
        header = header_at(rows, top)
    positions = locate(header, columns)
    width = max(index for index, name in enumerate(header) if name) + 1
    anchor = next(at for at in positions if at is not None)
    needed = max(
        at for at, c in zip(positions, columns, strict=True) if c.required and at is not None
    )

    def picked(fitting: list[Sequence[str]]) -> Iterator[tuple[str, ...]]:
        blank = [""] * len(fitting)
        wanted = (blank if at is None else map(itemgetter(at), fitting) for at in positions)
        return zip(*wanted, strict=True)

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

    def is_regular(stretch: list[Sequence[str]]) -> bool:
        if set(map(len, stretch)) != {width}:
            return False
        cells = list(map(itemgetter(anchor), stretch))
        return all(map(str.strip, cells)) and f"{header[anchor]}\0" not in "\0".join([*cells, ""])

    first = top + (1 if headless else 2)
    for stretch in stretches(rows):
        if is_regular(stretch):
            yield from zip(count(first), picked(stretch), repeat(""), strict=False)
        else:
            yield from one_by_one(stretch, first)
        first += len(stretch)


def _repeats(row: Sequence[str], header: Sequence[str], anchor: int) -> bool:
    return row[anchor].endswith(header[anchor]) and all(
        cell.strip("\ufeff ") == name for cell, name in zip(row, header, strict=False)
    )
