"""Small pieces of English."""

from collections.abc import Iterable
from datetime import date

# Not strftime's, which follow the machine's locale.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_WITH_ARTICLE = ("United ", "Netherlands", "Philippines", "Bahamas", "Russian ", "Dominican ")


def missing(what: str) -> str:
    return f"[MISSING: {what}]"


def listing(parts: Iterable[str], word: str = "and") -> str:
    """`a, b and c`."""
    every = list(parts)
    return f" {word} ".join(filter(None, [", ".join(every[:-1]), *every[-1:]]))


def sentence(clause: str) -> str:
    clause = clause.strip()
    is_ended = clause.rstrip("\"'”’)").endswith(tuple(".?!。？！"))
    return clause[:1].upper() + clause[1:] + ("" if is_ended or not clause else ".")


def prose(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def in_quotes(text: str) -> str:
    return f"“{' '.join(text.split())}”"


def was(number: int) -> str:
    return "was" if number == 1 else "were"


def country(name: str) -> str:
    return f"the {name}" if name.startswith(_WITH_ARTICLE) else name


def day(when: date) -> str:
    return f"{when.day} {_MONTHS[when.month - 1]} {when.year}"


def period(first: date, last: date) -> str:
    """`on 3 May 2027`, `from 3 to 5 May 2027`."""
    if first == last:
        return f"on {day(last)}"
    words = 3 if first.year != last.year else 2 if first.month != last.month else 1
    return f"from {' '.join(day(first).split()[:words])} to {day(last)}"
