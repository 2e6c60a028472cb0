"""From an experiment file's text to its definition, or to a message that says what is wrong."""

import json
import tomllib
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from typing import Any

from experiments.definition import Experiment
from tacomet.errors import InputError, quoted
from tacomet.tables import UNSTORABLE, TableFile

LARGEST_FILE = 2**20
DEEPEST = 8  # the settings of a TRIP system lie 5 deep
MOST_VALUES = 20_000  # fifty systems of each kind, with every setting, have about 4,000
_LONGEST_KEY = 100
_TOO_LARGE = "an experiment file may have at most 1 MB"
_TOO_DEEP = f"tables and lists may be nested at most {DEEPEST} deep"
_NOT_UTF8 = "a TOML file must be saved as UTF-8"


def parse_experiment(text: str) -> Experiment:
    return Experiment.checked(_settings_in(text))


def read_experiment(file: TableFile) -> tuple[str, Experiment]:
    """Its text too. A file that has no name of its own is given that of the file."""
    try:
        if len(file.data) > LARGEST_FILE:
            raise InputError(_TOO_LARGE)
        text = file.data.decode("utf-8-sig", "surrogateescape")
        if "name" not in (settings := _settings_in(text)):
            settings["name"] = UNSTORABLE.sub("?", PurePath(file.name).stem)
            text = f"name = {json.dumps(settings['name'], ensure_ascii=False)}\n{text}"
            _check_text(text)
        return text, Experiment.checked(settings)
    except InputError as error:
        lines = (f"{file.name}: {line}" for line in str(error).splitlines())
        raise InputError("\n".join(lines)) from None


def _check_text(text: str) -> None:
    if len(text) > LARGEST_FILE:
        raise InputError(_TOO_LARGE)
    if UNSTORABLE.search(text):
        raise InputError(_NOT_UTF8)


def _settings_in(text: str) -> dict[str, Any]:
    _check_text(text)
    try:
        settings = tomllib.loads(text)
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except tomllib.TOMLDecodeError as error:
        is_path = "hex value" in error.msg or "Unescaped" in error.msg
        advice = ". Put a path that has backslashes in 'single quotes'." * is_path
        raise InputError(f"this is not valid TOML: {error}{advice}") from None
    except ValueError:  # Python reads no integer of thousands of digits
        raise InputError("a number in it is too large") from None
    values = _values(settings, "", 0)
    for key, value in islice(values, MOST_VALUES):
        if len(key) > _LONGEST_KEY:
            raise InputError(f"there is no setting {quoted(key)}")
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            raise InputError(f"the number for {quoted(key)} is too large")
        if isinstance(value, str) and UNSTORABLE.search(value):
            raise InputError(f"the text for {quoted(key)} holds a null character")
    if next(values, None):
        raise InputError(f"an experiment file may have at most {MOST_VALUES:,} values")
    return settings


def _values(value: object, key: str, depth: int) -> Iterator[tuple[str, object]]:
    if depth > DEEPEST:
        raise InputError(_TOO_DEEP)
    yield key, value
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _values(inner, name, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from _values(inner, key, depth + 1)
