"""One value for each field of an MTurk form, however the results file spreads or nests it."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from tacomet.errors import InputError, quoted
from tacomet.tables.nested import load_json

_NESTED = "taskanswers"
_TICKS = {"true": True, "false": False}
# The option follows the last dot, unless that is a decimal point or a full stop.
_OPTION = re.compile(r"(.+?)\.(-?\d+\.\d+|(?:[^.]|\.(?=\s|$))+)")
_compact = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode


class Form:
    """Reads the cells of the `Answer.` columns, whose names are given without that prefix.

    A group of options gives the ticked ones, joined by `|` as MTurk joins a plain form's. With
    `explicit_boxes`, a box that stands alone gives `true` or `false` instead, so that leaving
    it empty is an answer.
    """

    def __init__(self, names: Sequence[str], *, explicit_boxes: bool = False) -> None:
        self._names = names
        self._keys = [_NESTED if key == "task_answers" else key for key in lowered(names)]
        self._explicit_boxes = explicit_boxes
        self._plain = not any("." in key or key == _NESTED for key in self._keys)

    def __call__(self, cells: Sequence[str]) -> dict[str, str]:
        if "{}" in cells:  # an empty text box
            cells = ["" if cell == "{}" else cell for cell in cells]
        if self._plain:
            return dict(zip(self._keys, cells, strict=True))
        values: dict[str, str] = {}
        groups: dict[str, dict[str, bool]] = {}
        for name, key, cell in zip(self._names, self._keys, cells, strict=True):
            if key == _NESTED:
                fields = _task_answers(cell)
                for field, value in zip(lowered(list(fields)), fields.values(), strict=True):
                    for path, leaf in _leaves(field, value):
                        (values if isinstance(leaf, str) else groups)[path] = leaf
            elif (option := _split_option(name)) and cell.lower() in _TICKS:
                groups.setdefault(option[0], {})[option[1]] = _TICKS[cell.lower()]
            elif cell or not option:  # an empty option belongs to a field that was not shown
                values[key] = cell
        for field, options in groups.items():
            if self._explicit_boxes and len(options) == 1:
                chosen = str(any(options.values())).lower()
            else:
                chosen = "|".join(sorted(option for option, on in options.items() if on))
            values[field] = "|".join(filter(None, (values.get(field), chosen)))
        return values


def lowered(names: Sequence[str]) -> list[str]:
    """`Image URL` as `image_url`, unless two names would then be alike."""
    lower = [name.lower().replace(" ", "_") for name in names]
    if len(uses := Counter(lower)) == len(lower):
        return lower
    return [low if uses[low] == 1 else name for name, low in zip(names, lower, strict=True)]


@lru_cache(maxsize=4096)
def _split_option(name: str) -> tuple[str, str] | None:
    option = _OPTION.fullmatch(name)
    return (lowered([option[1]])[0], option[2]) if option else None


def _task_answers(cell: str) -> dict[str, Any]:
    try:
        value = load_json(cell or "[]", "Answer.taskAnswers")
    except InputError as error:
        raise InputError(f"{error}: {quoted(cell)}") from None
    objects = value if isinstance(value, list) else [value]
    if len(objects) > 1 or not all(isinstance(one, dict) for one in objects):
        raise InputError(f"Answer.taskAnswers should hold one JSON object: {quoted(cell)}")
    return objects[0] if objects else {}


def _leaves(path: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Each field's text or its options, named as MTurk names the columns of the same form."""
    if isinstance(value, bool):
        yield path, {"on": value}
    elif isinstance(value, dict) and value and depth < 8:
        if all(isinstance(on, bool) for on in value.values()):
            yield path, value
        else:
            for key, inner in zip(lowered(list(value)), value.values(), strict=True):
                yield from _leaves(f"{path}.{key}", inner, depth + 1)
    elif value is None or value == {}:
        yield path, ""
    else:
        if isinstance(value, list) and all(map(_is_span, value)):
            # The same spans are one answer, in whichever order they were marked.
            value = sorted(value, key=lambda span: (span["startOffset"], _compact(span)))
        text = value.strip() if isinstance(value, str) else _compact(value)
        # A browser can cut an emoji in two, and half of one cannot be stored.
        yield path, text.encode(errors="replace").decode().replace("\0", "")


def _is_span(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("startOffset"), int)
