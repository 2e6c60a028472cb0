"""Finding the columns that a reader wants among the names that a file has."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tacomet.errors import InputError, quoted, visible
from tacomet.languages import folded
from tacomet.tables import limits


@dataclass(frozen=True)
class Column:
    name: str
    aliases: tuple[str, ...] = ()  # in order of preference, after `name`
    required: bool = True
    overriding: tuple[str, ...] = ()  # names that are preferred even to `name`
    exact: bool = False  # `name` is spelled as in the header, where `q1_1` is not `q11`

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.overriding, self.name, *self.aliases)


def name_key(name: str) -> str:
    """`Head Event`, `head_event` and ` HEAD-EVENT ` name one column."""
    return re.sub(r"[\W_]+", "", folded(name))


def count_known(names: Sequence[str], columns: Sequence[Column]) -> int:
    """How many of the required columns are among the names."""
    keys = {name_key(name) for name in names}
    return sum(
        any(name_key(name) in keys for name in column.names)
        for column in columns
        if column.required
    )


def locate(names: Sequence[str], columns: Sequence[Column]) -> list[int | None]:
    """Each column's position among the names; None for an optional one that is absent."""
    if len(names) > limits.COLUMNS:
        raise too_many_columns()
    loose, exact = _places(map(name_key, names)), _places(map(str.strip, names))
    positions: list[int | None] = []
    for column in columns:
        places, wanted = (
            (exact, [column.name]) if column.exact else (loose, map(name_key, column.names))
        )
        found = next((places[key] for key in wanted if key in places), [])
        if len(found) > 1:
            raise InputError(f"there are two {quoted(names[found[0]])} columns; remove one")
        positions.append(found[0] if found else None)
    missing = [
        c.name for c, at in zip(columns, positions, strict=True) if c.required and at is None
    ]
    if missing:
        needed = ", ".join(visible(column.name) for column in columns if column.required)
        raise InputError(
            f"there is no {visible(' or '.join(missing))} column (found {listed(names)}); "
            f"the header must name {needed}"
        )
    return positions


def _places(keys: Iterable[str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for at, key in enumerate(keys):
        places.setdefault(key, []).append(at)
    return places


def too_many_columns() -> InputError:
    return InputError(f"there are more columns than the limit of {limits.COLUMNS:,}")


def listed(names: Iterable[str], most: int = 8, width: int = 24) -> str:
    shown = [quoted(name, width) for name in names if name.strip()]
    return ", ".join(shown[:most] + ["…"] * (len(shown) > most)) or "nothing"
