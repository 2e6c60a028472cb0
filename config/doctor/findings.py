"""What a check says."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

Level = Literal["ok", "warning", "failure"]


class Finding(NamedTuple):
    level: Level
    text: str
    fix: str = ""


Findings = Iterator[Finding]


def ok(text: str) -> Finding:
    return Finding("ok", text)


def warning(text: str, fix: str) -> Finding:
    return Finding("warning", text, fix)


def failure(text: str, fix: str) -> Finding:
    return Finding("failure", text, fix)


def cause(error: BaseException | str) -> str:
    """As the end of a sentence."""
    return (str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__) + "."
