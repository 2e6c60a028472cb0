"""Reading the JSON objects of a file, with every fault tied to its row."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from tacomet.errors import InputError, quoted
from tacomet.numerals import read_number
from tacomet.tables import TableFile, checked_cells, limits
from tacomet.tables.json_lines import json_objects
from tacomet.tables.reading import gathering_problems

_LONGEST_NAME = 200
_number = lru_cache(maxsize=64)(read_number)  # a file repeats a few, many times

Located = tuple[str, Any]  # where in the file, and what is there


def objects_of(file: TableFile) -> Iterator[Located]:
    if not file.data.strip():
        return
    if file.sheets or not file.is_json:
        raise InputError("this is not JSON: it should hold one object a line")
    for line, value in json_objects(file.open_text().read(), limits.TRIP_OBJECT_CHARACTERS):
        yield f"row {line}", value


def parse_each[T](
    file: TableFile, records: Iterable[Located], parse: Callable[[str, dict[str, Any]], T]
) -> list[T]:
    """All of the records, or an error that names those at fault."""
    parsed: list[T] = []
    with gathering_problems(file, parsed) as note:
        for place, record in records:
            try:
                if not isinstance(record, dict):
                    raise InputError("this is not a JSON object")
                parsed.append(parse(place, record))
            except InputError as error:
                note(f"{place}: {error}")
            if len(parsed) > limits.TRIP_PAIRS:
                raise InputError(f"there are more pairs than the limit of {limits.TRIP_PAIRS:,}")
    return parsed


def index(value: object, name: str, count: int) -> int:
    """A whole number below `count`. Numbers arrive as text, and pandas writes 1 as 1.0."""
    number = None
    if isinstance(value, str):
        number = _number(value)
    if number is None or not (number.is_integer() and 0 <= number < count):
        wanted = "0 or 1" if count == 2 else f"a whole number from 0 to {count - 1}"
        found = "missing" if value in (None, "") else quoted(str(value))
        raise InputError(f"{name} is {found}; it must be {wanted}")
    return int(number)


def text(value: object, name: str, longest: int | None = _LONGEST_NAME) -> str:
    """With plain spaces, since a tokenizer would read other kinds as other words."""
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{name} is missing, or is not text")
    if longest and len(value) > longest:
        raise InputError(f"{name} is longer than {longest} characters")
    return " ".join((value if value.isprintable() else checked_cells([value])[0]).split())


def items(value: object, name: str) -> list[Any]:
    """A list, which may be left out."""
    if value is not None and not isinstance(value, list):
        raise InputError(f"{name} must be a list")
    return value or []
