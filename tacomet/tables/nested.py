"""JSON and TOML from users, within the limit on nesting. Code that walks them may then recurse."""

import json
import tomllib
from collections.abc import Callable
from itertools import chain
from typing import Any

from tacomet.errors import InputError
from tacomet.tables import limits

_TOO_DEEP = f"is nested too deeply; the limit is {limits.NESTING} levels"
TOO_DEEP = f"this {_TOO_DEEP}"


def is_deeper_than(most: int, value: object) -> bool:
    level = [value]
    for _ in range(most + 1):
        if not (holders := [each for each in level if isinstance(each, dict | list)]):
            return False
        level = list(chain.from_iterable(h.values() if isinstance(h, dict) else h for h in holders))
    return True


def check_nesting(value: object) -> None:
    if is_deeper_than(limits.NESTING, value):
        raise InputError(TOO_DEEP)


def may_be_too_deep(text: str, start: int, end: int) -> bool:
    """Of a stretch of JSON. Most have too few brackets, which is quicker to see."""
    return text.count("[", start, end) + text.count("{", start, end) > limits.NESTING


def load_json(text: str, what: str, decode: Callable[[str], Any] = json.loads) -> Any:
    """A refusal starts with `what`."""
    try:
        value = decode(text)
        if may_be_too_deep(text, 0, len(text)):
            check_nesting(value)
    except ValueError:
        raise InputError(f"{what} is not valid JSON") from None
    except InputError, RecursionError:
        raise InputError(f"{what} {_TOO_DEEP}") from None
    return value


def load_toml(text: str) -> dict[str, Any]:
    try:
        value = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"this is not valid TOML: {error}{_advice(error)}") from None
    except ValueError:  # from int()
        raise InputError("this is not valid TOML: a number has too many digits") from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    check_nesting(value)
    return value


def _advice(error: tomllib.TOMLDecodeError) -> str:
    """For slips that an editor does not show."""
    found = error.doc[error.pos : error.pos + 1]
    if found.isspace() and not found.isascii():
        return ". That is a no-break or full-width space; type a plain one."
    if found and found in "“”‘’":
        return '. That is a curly quotation mark; type a straight one (").'
    if "hex value" in error.msg or "Unescaped" in error.msg:
        return ". Put a path that has backslashes in 'single quotes'."
    return ""
