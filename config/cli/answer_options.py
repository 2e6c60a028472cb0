"""Reading and checking the options of the `answers` commands."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import get_args

from tacomet.answer_files.judging import EVERY_QUESTION
from tacomet.errors import InputError, quoted
from tacomet.files import is_same_file
from tacomet.judgements import Kind
from tacomet.tables import name_key

KINDS: tuple[Kind, ...] = get_args(Kind)


def names_in(text: str | None) -> list[str]:
    """Separated by commas or, where a name holds a comma, by bars."""
    parts = text.split("|" if "|" in text else ",") if text else []
    return list(filter(None, map(str.strip, parts)))


def read_kind(text: str) -> Kind:
    for kind in KINDS:
        if name_key(kind) == name_key(text):
            return kind
    raise InputError(f"--kind: {quoted(text)} is not one of {', '.join(KINDS)}")


def by_question[T](option: str, given: Iterable[str], read: Callable[[str], T]) -> dict[str, T]:
    """From `VALUE`, which names no question, and `QUESTION=VALUE`."""
    values: dict[str, T] = {}
    for text in given:
        name, equals, value = text.partition("=")
        if not equals or names_in(name) != [name.strip()]:  # as in `low,>=5`
            name, value = EVERY_QUESTION, text.removeprefix("=")
        if name.strip() in values:
            raise InputError(f"{option} is given twice; write QUESTION= before each")
        values[name.strip()] = read(value)
    return values


def refuse_to_replace(out: Path | None, what: str, inputs: Mapping[str, Path | None]) -> None:
    for name, file in inputs.items():
        if out and file and is_same_file(out, file):
            raise InputError(f"{out}: {what} would replace {name}; name another file")
