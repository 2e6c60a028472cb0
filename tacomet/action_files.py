"""The two files of an action ranking task: the actions, and utterances that each call for one."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from tacomet.errors import InputError, quoted
from tacomet.languages import folded, readable
from tacomet.tables import Column, TableFile, limits, name_key, read_header, read_table

# `response`, `category` and `multilabel` are ARTA's names.
_ACTION = Column("action", ("actions", "response"))
_ACTION_COLUMNS = (_ACTION, Column("category", required=False))
_UTTERANCE_COLUMNS = (
    Column("utterance", ("utterances",)),
    _ACTION,
    Column("acceptable", ("multilabel",), required=False),
)
_HEADINGS = set(map(name_key, _ACTION.names))
_BETWEEN_ACCEPTABLE = re.compile(r"[|\n]")
_MOST_LINES = 10 * limits.ACTIONS  # with the empty ones
_NAMES = TypeAdapter(list[str])
_QUOTED_CELL = re.compile(r'"((?:[^"]++|"")*+)"')


class Action(NamedTuple):
    text: str
    category: str = ""  # a short name, by which the utterances' file may refer to it


class Request(NamedTuple):
    """An utterance, with actions as their positions in the list."""

    utterance: str
    answer: int
    acceptable: tuple[int, ...] = ()  # further actions that would do


def read_actions(file: TableFile) -> list[Action]:
    """One action a line, or a table with an `action` column."""
    rows: dict[str, int] = {}

    def parse(number: int, text: str, category: str) -> Action:
        if not text:
            raise InputError("the action is empty")
        if name_key(text) in _HEADINGS:
            raise InputError(f"{quoted(text)} seems to be a heading, so nothing may be above it")
        if (first := rows.get(key := _key(text))) is not None:
            raise InputError(f"{quoted(text)} is already in row {first}; list each action once")
        rows[key] = number
        return Action(_spaced(text), category)

    table = file if _is_table(file) else _lines_as_table(file)
    actions = read_table(table, _ACTION_COLUMNS, parse, numbered=True, most=limits.ACTIONS)
    if len(actions) < 2:
        raise InputError(
            f"{file.name}: a ranking takes 2 to {limits.ACTIONS:,} actions, one a line, "
            f"and this file has {len(actions):,}"
        )
    return actions


def read_requests(file: TableFile, actions: Sequence[Action], actions_name: str) -> list[Request]:
    """Repeated utterances are kept, since ARTA gives some of them different answers."""
    uses = Counter(_key(action.category) for action in actions)
    positions = {_key(a.category): i for i, a in enumerate(actions) if uses[_key(a.category)] == 1}
    positions |= {_key(action.text): i for i, action in enumerate(actions)}

    def position(name: str) -> int:
        if (found := positions.get(_key(name))) is None:
            near = get_close_matches(name[:200], [action.text for action in actions], 1, 0.8)
            hint = f"; did you mean {quoted(near[0])}?" if near else ""
            raise InputError(f"{quoted(name)} is not among the actions in {actions_name}{hint}")
        return found

    def parse(utterance: str, action: str, acceptable: str) -> Request:
        if not utterance or not action:
            raise InputError(f"the {'action' if utterance else 'utterance'} is empty")
        answer = position(action)
        further = {position(name.strip()) for name in _listed(acceptable) if name.strip()}
        return Request(_spaced(utterance), answer, tuple(sorted(further - {answer})))

    return read_table(file, _UTTERANCE_COLUMNS, parse, unnest=_join_lists)


def _listed(cell: str) -> list[str]:
    try:
        return _NAMES.validate_json(cell)
    except ValidationError:
        return _BETWEEN_ACCEPTABLE.split(cell)


def _spaced(text: str) -> str:
    """A no-break or doubled space cannot be seen, but would give the model other tokens."""
    return " ".join(text.split())


def _key(text: str) -> str:
    """Equal for texts that differ only in case, character width or spacing."""
    return readable(folded(text), "ja")


def _join_lists(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {
        key: "\n".join(value)
        if isinstance(value, list) and all(isinstance(part, str) for part in value)
        else value
        for key, value in record.items()
    }


def _is_table(file: TableFile) -> bool:
    """In a plain list, even under a heading, a comma is part of the action."""
    names = read_header(file, [_ACTION])
    if file.sheets or file.name.lower().endswith((".json", ".jsonl")):
        return True
    return len(names) > 1 and any(name_key(name) in _HEADINGS for name in names)


def _lines_as_table(file: TableFile) -> TableFile:
    """A JSON object for each line, so that lines are checked and numbered as any rows are."""
    try:
        lines = [line.strip() for line in islice(file.open_text(), _MOST_LINES + 1)]
    except UnicodeDecodeError:
        return file  # reading it as a table says what is wrong
    if len(lines) > _MOST_LINES:
        raise InputError(f"{file.name}: there are more rows than the limit of {limits.ACTIONS:,}")
    # A spreadsheet that saves one column puts quotation marks round a cell with a comma.
    lines = [m[1].replace('""', '"') if (m := _QUOTED_CELL.fullmatch(x)) else x for x in lines]
    first = next(filter(None, lines), "")
    skipped = ("", first) if name_key(first) in _HEADINGS else ("",)
    objects = ("" if line in skipped else json.dumps({"action": line}) for line in lines)
    return TableFile(file.name, "\n".join(objects).encode())
