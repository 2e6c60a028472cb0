"""JSON objects, one after another (JSONL) or in one list."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

from tacomet.errors import InputError, quoted
from tacomet.tables.columns import Column, Record, locate

Unnest = Callable[[dict[str, Any]], Iterable[dict[str, Any]]]

_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\ufeff]*")


def json_records(text: str, columns: Sequence[Column], unnest: Unnest | None) -> Iterator[Record]:
    """A record's number is the line on which its object starts."""
    positions_for = lru_cache(maxsize=64)(lambda names: locate(names, columns))
    for number, value in json_objects(text):
        try:
            if isinstance(value, InputError):
                raise value
            for flat in unnest(value) if unnest else [value]:
                values = list(flat.values())
                positions = positions_for(tuple(flat))
                yield number, ["" if at is None else _text(values[at]) for at in positions], ""
        except InputError as error:
            yield number, (), str(error)


def json_header(text: str) -> list[str]:
    """Every key that any object has, in the order in which they first appear."""
    objects = (value for _, value in json_objects(text) if isinstance(value, dict))
    return list(dict.fromkeys(key.strip() for value in objects for key in value))


def first_keys(start: str) -> list[str]:
    """The keys of the first object, from a file's beginning."""
    _, value = next(json_objects(start), (0, None))
    return list(value) if isinstance(value, dict) else []


def json_objects(text: str) -> Iterator[tuple[int, dict[str, Any] | InputError]]:
    """Each object with the line on which it starts. Numbers stay as written, as text."""
    # pandas writes an empty cell as NaN.
    decoder = json.JSONDecoder(
        parse_int=str,
        parse_float=str,
        parse_constant=lambda name: None if name == "NaN" else name,
        object_pairs_hook=_without_repeats,
    )
    start, end, line = 0, 0, 1
    while (following := _skip(text, end)) < len(text):
        line += text.count("\n", start, following)
        start = following
        try:
            value, end = decoder.raw_decode(text, start)
        except InputError as error:
            raise InputError(f"row {line}: {error}") from None
        except json.JSONDecodeError as error:
            raise InputError(
                f"row {line}: this is not valid JSON "
                f"({error.msg} at line {error.lineno}, column {error.colno})"
            ) from None
        except RecursionError:
            raise InputError(f"row {line}: the JSON is nested too deeply") from None
        yield line, value if isinstance(value, dict) else InputError("this is not a JSON object")
    if text.lstrip().startswith("[") and "]" not in text[end:]:
        raise InputError("the list is never closed, so the file seems to be cut short")


def _skip(text: str, position: int) -> int:
    between = _BETWEEN_OBJECTS.match(text, position)
    return between.end() if between else position


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        repeated = next(key for key, after in pairwise(keys) if key == after)
        raise InputError(f"the key {quoted(repeated)} appears twice in one object")
    return record


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if value is None:
        return ""
    raise InputError(f"{quoted(json.dumps(value, ensure_ascii=False))} should be one piece of text")
