"""What a cell may hold."""

import re
from collections.abc import Sequence

from tacomet.errors import InputError
from tacomet.tables import limits

UNSTORABLE = re.compile("[\0\ud800-\udfff]")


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
