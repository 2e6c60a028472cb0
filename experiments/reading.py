"""From an experiment file's text to its definition, or to a message that says what is wrong."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from typing import Any

from experiments.definition import Experiment
from tacomet.errors import InputError, quoted
from tacomet.tables import UNSTORABLE, TableFile, limits
from tacomet.tables.nested import load_toml

MOST_VALUES = 20_000  # several times what fifty systems of each kind can use
_LONGEST_KEY = 100


def parse_experiment(text: str) -> Experiment:
    return Experiment.checked(_settings_in(text))


def read_experiment(file: TableFile) -> tuple[str, Experiment]:
    """Its text too. A file that has no name of its own is given that of the file."""
    try:
        _check_size(len(file.data))
        text = file.open_text().read()
        if "name" not in (settings := _settings_in(text)):
            settings["name"] = UNSTORABLE.sub("?", PurePath(file.name).stem)
            text = f"name = {json.dumps(settings['name'], ensure_ascii=False)}\n{text}"
            _check_size(len(text))
        return text, Experiment.checked(settings)
    except UnicodeDecodeError:
        raise InputError(f"{file.name}: a TOML file must be saved as UTF-8") from None
    except InputError as error:
        lines = (f"{file.name}: {line}" for line in str(error).splitlines())
        raise InputError("\n".join(lines)) from None


def _check_size(size: int) -> None:
    if size > limits.TOML_BYTES:
        largest = limits.in_megabytes(limits.TOML_BYTES)
        raise InputError(f"an experiment file may have at most {largest}")


def _settings_in(text: str) -> dict[str, Any]:
    _check_size(len(text))
    if UNSTORABLE.search(text):
        raise InputError("a TOML file must be saved as UTF-8")
    values = _values(settings := load_toml(text), "")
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


def _values(value: object, key: str) -> Iterator[tuple[str, object]]:
    yield key, value
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _values(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _values(inner, key)
