"""Dataclasses and named tuples as JSON and back, going by their annotations alone.

JSON, unlike CSV, keeps `007` apart from 7, and each float is written so that it reads back equal.
"""

import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from tacomet.errors import InputError, quoted
from tacomet.tables import limits
from tacomet.tables.nested import load_json

_EXACTLY = ConfigDict(extra="forbid", allow_inf_nan=False)
_UNKNOWN_FIELD = ("unexpected_keyword_argument", "extra_forbidden")


def fields_of(thing: Any) -> dict[str, Any]:
    if is_dataclass(thing):
        return {field.name: getattr(thing, field.name) for field in fields(thing)}
    named: dict[str, Any] = thing._asdict()
    return named


def plain(value: Any) -> Any:
    """Objects with named fields, where `json` would write a named tuple as a list."""
    if isinstance(value, str | float | int | None):
        return value
    if is_dataclass(value) or hasattr(value, "_asdict"):
        value = fields_of(value)
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    return value.tolist() if hasattr(value, "tolist") else [plain(each) for each in value]


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # a lone surrogate, as JSON escapes it


def as_document(value: Any) -> bytes:
    return _encoded(json.dumps(plain(value), ensure_ascii=False, allow_nan=False, indent=1) + "\n")


def as_lines(rows: Iterable[Any]) -> bytes:
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=plain).encode
    return _encoded("".join(f"{encode(row._asdict())}\n" for row in rows))


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is no number")


_decode = json.JSONDecoder(parse_constant=_refuse_constant).decode


def parsed(data: bytes, where: str) -> dict[str, Any]:
    try:
        value = load_json(data.decode(), f"{where}: this", _decode)
    except UnicodeDecodeError:
        raise InputError(f"{where}: this is not valid JSON") from None
    if not isinstance(value, dict):
        raise InputError(f"{where}: this is not a JSON object")
    return value


def from_lines[T](kind: type[T], data: bytes, name: str) -> list[T]:
    rows = []
    for number, line in enumerate(io.BytesIO(data), start=1):
        where = f"{name}, row {number}"
        if len(line) > (longest := limits.BUNDLE_LINE_BYTES):
            raise InputError(f"{where}: this is over {limits.in_megabytes(longest)} long")
        rows.append(built(kind, parsed(line, where), where))
    return rows


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # In a list, since pydantic takes no settings for a dataclass itself.
    return TypeAdapter(list[kind], config=_EXACTLY)


def built[T](kind: type[T], given: dict[str, Any], where: str) -> T:
    try:
        thing: T = _adapter(kind).validate_python([given])[0]  # type: ignore[arg-type]
    except ValidationError as error:
        problem = error.errors()[0]
        field = quoted(".".join(map(str, problem["loc"][1:])))
        if problem["type"] in _UNKNOWN_FIELD:
            raise InputError(f"{where}: {field} is unknown; try a newer TaCOMET Lab") from None
        raise InputError(f"{where}: {field}: {problem['msg']}") from None
    return thing
