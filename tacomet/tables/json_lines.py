"""JSON objects, one after another (JSONL) or in one list."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count, pairwise
from operator import itemgetter
from typing import Any

from tacomet.errors import InputError, quoted
from tacomet.tables import limits
from tacomet.tables.columns import Column, locate, too_many_columns
from tacomet.tables.nested import TOO_DEEP, check_nesting, may_be_too_deep
from tacomet.tables.stretches import Record

Unnest = Callable[[dict[str, Any]], Iterable[dict[str, Any]]]

_COMMENT = r"(?://|#).*+"
_BETWEEN_OBJECTS = re.compile(rf"(?:[\s,\[\]\ufeff]++|{_COMMENT})*+")
_LIST_OPENS = re.compile(rf"(?:\s++|{_COMMENT})*+\[")


def json_records(text: str, columns: Sequence[Column], unnest: Unnest | None) -> Iterator[Record]:
    """A record's number is the line on which its object starts."""
    picker_for = lru_cache(maxsize=64)(lambda names: _picker(locate(names, columns)))
    last_names = None  # most rows have the keys of the one before
    unfolded, most = 0, limits.UNFOLDED_CHARACTERS
    for number, value in json_objects(text):
        try:
            if isinstance(value, InputError):
                raise value
            for flat in unnest(value) if unnest else [value]:
                if (names := [*flat]) != last_names:
                    pick, last_names = picker_for(tuple(names)), names
                cells = pick([*flat.values(), ""])
                try:
                    length = len("".join(cells))
                except TypeError:  # one is no text yet, which is rare
                    length = len("".join(cells := list(map(_text, cells))))
                if (unfolded := unfolded + length + len(flat)) > most:
                    break
                yield number, cells, ""
        except InputError as error:
            yield number, (), str(error)
        if unfolded > most:
            check_unfolded(unfolded)


def check_unfolded(characters: int) -> None:
    if characters > limits.UNFOLDED_CHARACTERS:
        raise InputError(
            f"its rows come to more than the limit of {limits.UNFOLDED_CHARACTERS:,} characters"
        )


def _picker(positions: Sequence[int | None]) -> Callable[[list[Any]], Sequence[Any]]:
    """It takes an object's values and then a blank, which stands for each absent column."""
    places = [-1 if at is None else at for at in positions]
    return itemgetter(*places) if len(places) > 1 else lambda values: [values[at] for at in places]


def json_header(text: str) -> list[str]:
    """Every key that any object has, in the order in which they first appear."""
    keys: dict[str, None] = {}
    for _, value in json_objects(text):
        keys |= dict.fromkeys(map(str.strip, value)) if isinstance(value, dict) else {}
        if len(keys) > limits.COLUMNS:
            raise too_many_columns()
    return list(keys)


def first_keys(start: str) -> list[str]:
    """The keys of the first object, from a file's beginning."""
    _, value = next(json_objects(start), (0, None))
    return list(value) if isinstance(value, dict) else []


def json_objects(
    text: str, longest: int | None = None
) -> Iterator[tuple[int, dict[str, Any] | InputError]]:
    """Each object with the line on which it starts. Numbers stay as written, as text."""
    objects = _Objects(text, longest or limits.OBJECT_CHARACTERS)
    start, end, line = 0, 0, 1
    for number in count(1):
        between = _BETWEEN_OBJECTS.match(text, end)
        assert between  # it may be empty
        if (following := between.end()) == len(text):
            break
        if number > limits.ROWS:
            raise InputError(f"there are more rows than the limit of {limits.ROWS:,}")
        line += text.count("\n", start, following)
        start = following
        try:
            value, end = objects.at(start)
        except InputError as error:
            raise InputError(f"row {line}: {error}") from None
        yield line, value if isinstance(value, dict) else InputError("this is not a JSON object")
    if _LIST_OPENS.match(text) and "]" not in text[end:]:
        raise InputError("the list is never closed, so the file seems to be cut short")


class _Objects:
    """A parsed value takes twenty times its text, so the parser is shown only so much of that."""

    def __init__(self, text: str, longest: int) -> None:
        self._text, self._longest, self._spare = text, longest, longest // 4
        self._base, self._shown = 0, text[: longest + 2 * self._spare]
        # pandas writes an empty cell as NaN.
        self._decode = json.JSONDecoder(
            parse_int=str,
            parse_float=str,
            parse_constant=lambda name: None if name == "NaN" else name,
            object_pairs_hook=_without_repeats,
        ).raw_decode

    def at(self, position: int) -> tuple[Any, int]:
        """The value that starts there, and its end."""
        if (start := position - self._base) > self._spare:
            self._base, start = position, 0
            self._shown = self._text[position : position + self._longest + 2 * self._spare]
        try:
            value, end = self._decode(self._shown, start)
        except json.JSONDecodeError as error:
            is_cut = self._base + len(self._shown) < len(self._text)
            if error.pos - start > self._longest or (is_cut and "Unterminated" in error.msg):
                raise self._too_long() from None
            place = json.JSONDecodeError(error.msg, self._text, self._base + error.pos)
            raise InputError(
                f"this is not valid JSON ({error.msg} at line {place.lineno}, column {place.colno})"
            ) from None
        except RecursionError:
            raise InputError(TOO_DEEP) from None
        if end - start > self._longest:
            raise self._too_long()
        if end - start > 2 * limits.NESTING and may_be_too_deep(self._shown, start, end):
            check_nesting(value)
        return value, self._base + end

    def _too_long(self) -> InputError:
        limit = limits.in_megabytes(self._longest)
        return InputError(f"one JSON object is longer than the limit of {limit}")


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
