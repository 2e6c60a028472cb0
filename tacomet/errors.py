"""Errors whose text is written for the user, and shown with no traceback."""

import re

# Control characters but for the line feed, marks that turn text round, and what XML cannot hold.
_UNSHOWABLE = re.compile(
    "[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class TacometError(Exception):
    """Something could not be done. The message says why."""


class InputError(TacometError):
    """A file, name or setting that the user gave is at fault. Commands exit with 2."""


class OutOfReach(TacometError):
    """Something that the work needs is out of reach for now, so it is worth trying again."""


def quoted(text: str, width: int = 60) -> str:
    """User's text as a message shows it: on one line, short, with control characters escaped."""
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def visible(text: str) -> str:
    """With escapes such as `\\x1b` for whatever a terminal or a viewer would obey, not show."""
    return _UNSHOWABLE.sub(lambda found: repr(found[0])[1:-1], text)


def counted(number: int, noun: str) -> str:
    """`1 row`, `1,088 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
