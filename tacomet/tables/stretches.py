"""Rows taken a few hundred at a time, so that one check can pass all of them."""

from collections.abc import Iterator
from itertools import islice

_ROWS = 256  # few enough to stay in the processor's cache


def stretches[Row](rows: Iterator[Row]) -> Iterator[list[Row]]:
    """If reading fails, the rows before the failure still come first."""
    while True:
        stretch: list[Row] = []
        try:
            stretch.extend(islice(rows, _ROWS))
        except Exception:
            if stretch:
                yield stretch
            raise
        if not stretch:
            return
        yield stretch
