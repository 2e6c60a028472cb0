"""A page that is rendered once with blanks in it, and afterwards only filled in."""

import re
import secrets
from collections.abc import Callable, Iterable, Mapping
from html import escape

_MARK = secrets.token_hex(16)  # so that no user's text can pass for a blank
_BLANK = re.compile(rf"{_MARK}(\d+){_MARK}")


class Stencil:
    """`render` must write each value out as escaped text, and decide nothing by it."""

    def __init__(self, names: Iterable[str], render: Callable[[dict[str, str]], str]) -> None:
        ordered = list(names)
        page = render({name: f"{_MARK}{at}{_MARK}" for at, name in enumerate(ordered)})
        self._parts = _BLANK.split(page)
        self._names = [ordered[int(at)] for at in self._parts[1::2]]

    def filled(self, values: Mapping[str, str]) -> str:
        parts = self._parts.copy()
        parts[1::2] = [escape(values[name]) for name in self._names]
        return "".join(parts)
