"""Errors whose text is written for the user, and shown with no traceback."""


class TacometError(Exception):
    """Something could not be done. The message says why."""


class InputError(TacometError):
    """A file, name or setting that the user gave is at fault. Commands exit with 2."""


class OutOfReach(TacometError):
    """Something that the work needs is out of reach for now, so it is worth trying again."""


def quoted(text: str, width: int = 60) -> str:
    """User's text as a message shows it: on one line, short, with control characters escaped."""
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def counted(number: int, noun: str) -> str:
    """`1 row`, `1,088 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
