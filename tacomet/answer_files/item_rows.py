"""What a table says of each item: its system, its group, its facets and its metrics."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tacomet.answer_files.amounts import Amounts
from tacomet.answer_files.reading import NO_VALUE
from tacomet.errors import InputError, quoted
from tacomet.judgements import FIRST, SECOND, Row
from tacomet.numerals import read_number
from tacomet.tables import Column, name_key

ONE_SYSTEM = "all"
_SHOWN_UNASKED = ("head", "relation", "tail")
_SHOWN_PREFIXES = ("shown_", "Input.")  # as a study's export and a converted batch name them
_MOST_SHOWN_UNASKED = 6


@dataclass(frozen=True)
class ItemColumns:
    """The columns that the user names. The usual names stand in for the rest."""

    system: str | None = None
    rival: str | None = None
    group: str | None = None
    interval: str | None = None
    facets: Sequence[str] = ()
    metrics: Sequence[str] = ()
    show: Sequence[str] = ()
    separator: str = ";"  # between the systems that share an item


class Described(NamedTuple):
    rows: list[Row]
    shown: dict[str, str]


class RowReader:
    def __init__(self, named: ItemColumns, header: Sequence[str], *, of_items: bool) -> None:
        """With `of_items`, the table is not that of the answers, where a time may be anyone's."""

        def column(name: str | None, usual: str, *aliases: str) -> Column:
            return Column(name) if name else Column(usual, aliases, required=False)

        keys = set(map(name_key, header))
        shown = [
            n for n in header if name_key(n) in _SHOWN_UNASKED or n.startswith(_SHOWN_PREFIXES)
        ]
        self._named, self._amounts = named, Amounts(all_intervals=True)
        self._facets = named.facets or ["relation"] * ("relation" in keys)
        self._shown = named.show or shown[:_MOST_SHOWN_UNASKED]
        self.columns = [
            column(named.system, "system", "first system"),
            column(named.rival, "second system", "rival"),
            column(named.group, "group", "head"),
            column(named.interval, "given", "interval", *("time", "seconds", "truth") * of_items),
            *map(Column, [*self._facets, *named.metrics, *self._shown]),
        ]

    def read(self, item: str, cells: Sequence[str], *, timed: bool, paired: bool) -> Described:
        """`timed` if a question asks for an interval, and `paired` if one asks for a preference."""
        systems, rivals, group, given, *others = cells
        rest = iter(others)
        facets = {name: next(rest) for name in self._facets}
        scores = {name: next(rest) for name in self._named.metrics}
        metrics = {
            name: _score(name, text) for name, text in scores.items() if text not in NO_VALUE
        }
        seconds = self._amounts(given) or 1.0 if timed and given not in NO_VALUE else None
        rows = [
            Row(system, item, group or item, rival, seconds, facets, metrics)
            for system, rival in self._sides(systems, rivals, paired)
        ]
        return Described(rows, dict(zip(self._shown, rest, strict=True)))

    def _sides(self, systems: str, rivals: str, paired: bool) -> Iterator[tuple[str, str]]:
        separator = self._named.separator
        firsts, seconds = (
            [name.strip() for name in (cell.split(separator) if separator else [cell])]
            for cell in (systems, rivals)
        )
        if not systems and not rivals:
            yield (FIRST, SECOND) if paired else (ONE_SYSTEM, "")
        elif not all(firsts):
            raise InputError("a system's name is empty")
        elif not paired and not rivals:
            yield from ((name, "") for name in dict.fromkeys(firsts))
        elif not all(seconds) or len(firsts) != len(seconds):
            raise InputError("a pair needs a system for each side; name the second with --rival")
        else:
            yield from dict.fromkeys(zip(firsts, seconds, strict=True))


def _score(name: str, text: str) -> float:
    if (number := read_number(text)) is None:
        raise InputError(f"{name}: {quoted(text)} is not a number")
    return float(number)
