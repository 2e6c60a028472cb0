"""Numbers and intervals, as a column of them is written."""

import re

from tacomet.errors import InputError, counted, quoted
from tacomet.intervals import parse_interval
from tacomet.numerals import read_number
from tacomet.tables import TableFile

_POINT_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}(?![0-9.,])")
_POINT_GROUPS = re.compile(r"[0-9]+,[0-9]{1,2}(?![0-9])|[0-9]+\.[0-9]{3}[.,][0-9]")


class Amounts:
    """Reads one column's numbers and intervals, and refuses a mixture that has no one meaning."""

    def __init__(self, *, all_intervals: bool) -> None:
        self._all_intervals = all_intervals
        self._has_units: bool | None = None
        self._zeros = 0
        self._known: dict[str, float] = {}
        self._point_uses: dict[re.Pattern[str], str] = {}

    def __call__(self, text: str, times: int = 1) -> float:
        if text not in self._known:
            self._known[text] = self._read(text)
        self._zeros += times * (self._known[text] == 0)
        return self._known[text]

    def _read(self, text: str) -> float:
        number = read_number(text)
        has_unit = number is None
        value = parse_interval(text).seconds if number is None else float(number)
        if self._has_units is None and (value or has_unit):
            self._has_units = has_unit
        if has_unit != self._has_units and value:
            state = "has a unit, but earlier rows have none" if has_unit else "has no unit"
            raise InputError(f"{quoted(text)} {state}; give every row a unit, or none")
        if value < 0 and self._all_intervals:
            raise InputError(f"{quoted(text)} is negative, which a length of time cannot be")
        for use in (_POINT_EITHER_WAY, _POINT_GROUPS):
            if use.match(text):
                self._point_uses.setdefault(use, text)
                if len(self._point_uses) > 1:
                    unclear, other = (
                        self._point_uses[u] for u in (_POINT_EITHER_WAY, _POINT_GROUPS)
                    )
                    raise InputError(
                        f"beside {quoted(other)}, the point in {quoted(unclear)} could mark "
                        "thousands; write the numbers with no thousands marks"
                    )
        return value

    @property
    def are_intervals(self) -> bool:
        """Ask once everything is read."""
        return bool(self._all_intervals or self._has_units)

    @property
    def zero(self) -> float:
        """What a zero counts as."""
        return float(self.are_intervals)

    def warnings(self, file: TableFile) -> list[str]:
        told = f"{file.name}: {counted(self._zeros, 'zero')} counted as one second"
        return [told] if self._zeros and self.zero else []
