"""Times in an MTurk results file, as MTurk writes them and as a spreadsheet saves them again."""

import re
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from zoneinfo import ZoneInfo

_PACIFIC = ZoneInfo("America/Los_Angeles")  # MTurk's zone, so that of a time which lost its own
_OFFSETS = {"PST": "-0800", "PDT": "-0700", "JST": "+0900", "UTC": "+0000", "GMT": "+0000"}
_ZONE = re.compile(rf"\b({'|'.join(_OFFSETS)})\b(?![+-])")
_NUMERIC = re.compile(
    r"(\d{1,4})([-/.])(\d\d?)\2(\d{1,4}),? +(\d\d?):(\d\d)(?::(\d\d))? *+([AP]M)? *+([+-]\d{4})?"
)


def read_time(text: str) -> datetime | None:
    """None for what cannot be read, and for `01/02/2024`, which is two dates."""
    text = _ZONE.sub(lambda zone: _OFFSETS[zone[0]], text.upper())
    with suppress(ValueError, OverflowError, IndexError):
        if text[:1].isalpha():
            time = parsedate_to_datetime(text)
            return time if time.tzinfo else None  # an unknown zone
        if numeric := _NUMERIC.fullmatch(text):
            text = _as_iso(numeric)
        if ":" in text:
            time = datetime.fromisoformat(text)
            return time if time.tzinfo else time.replace(tzinfo=_PACIFIC)
    return None


def _as_iso(numeric: re.Match[str]) -> str:
    first, mark, middle, last, hours, minutes, seconds, half, offset = numeric.groups("")
    if len(first) == 4:
        year, month, day = int(first), int(middle), int(last)
    else:
        year, month, day = int(last) + 2000 * (len(last) == 2), int(first), int(middle)
        if mark == "." or month > 12:
            month, day = day, month
        elif day <= 12 and day != month:
            raise ValueError("the day and the month could be either way round")
    hour = int(hours) % 12 + 12 * (half == "PM") if half else int(hours)
    return f"{year:04}-{month:02}-{day:02}T{hour:02}:{minutes}:{seconds or '00'}{offset}"
