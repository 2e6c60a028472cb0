"""Lengths of time as people write them, in English and Japanese."""

import re
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

from tacomet.errors import InputError, quoted
from tacomet.languages import folded, readable
from tacomet.numerals import plain_number, read_number

Direction = Literal["before", "after"]

SECONDS_IN = {
    "second": 1,
    "minute": 60,
    "hour": 3_600,
    "day": 86_400,
    "week": 7 * 86_400,
    "month": 30 * 86_400,
    "year": 365 * 86_400,
}
LONGEST_SECONDS = 10_000 * SECONDS_IN["year"]
_LONGEST_TEXT = 100
_JAPANESE_UNITS = dict(
    zip(SECONDS_IN, ("秒", "分", "時間", "日", "週間", "ヶ月", "年"), strict=True)
)

_SPELLINGS = {
    "second": "s sec secs second seconds 秒 秒間",
    "minute": "min mins minute minutes 分 分間",
    "hour": "h hr hrs hour hours 時間",
    "day": "d day days 日 日間",
    "week": "w wk wks week weeks 週 週間",
    "month": "mo mos mth mths month months "
    + " ".join(f"{counter}月 {counter}月間" for counter in "ヶヵかカケ箇"),
    "year": "y yr yrs year years 年 年間",
}
_UNITS = {word: SECONDS_IN[unit] for unit, words in _SPELLINGS.items() for word in words.split()}

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_SMALL += " fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
_WORDS |= {
    f"{tens} {unit}": _WORDS[tens] + _WORDS[unit]
    for tens in _TENS.split()
    for unit in _SMALL.split()[1:10]
}
_FRACTIONS = {
    "half": Fraction(1, 2),
    "半": Fraction(1, 2),
    "quarter": Fraction(1, 4),
    "three quarters": Fraction(3, 4),
}
_KANJI_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_KANJI = re.compile("(?:([1-9]?)千)?(?:([1-9]?)百)?(?:([1-9]?)十)?([1-9]?)")

_UNIT = "|".join(sorted([*_UNITS, "m"], key=len, reverse=True))
_PART = re.compile(
    rf"(?P<amount>.+?)\s*(?:(?<![a-z])|(?<=half))(?P<unit>{_UNIT})(?![a-z])\.?"
    r"(?P<half>\s*半| and a half$)?(?:,? and |,|と)?\s*"
)
_MENTION = re.compile(
    r"(?:(?<![0-9])[0-9]++(?:\.[0-9]++)?|[一二三四五六七八九十百半]{1,20}"
    rf"|\b(?:half an?|an?|{'|'.join(_WORDS)}) ) ?(?:{_UNIT})(?![a-z])"
)
_HEDGES = re.compile(
    r"^(?:about|around|roughly|approximately|approx\.?|~|約|およそ)\s*"
    r"| ?(?:くらい|ぐらい|ほど|程度)"
)
_DIRECTION = re.compile(
    r"\s*(?:(?P<before>\b(?:ago|before|earlier)|前)|(?P<after>\b(?:later|afterwards|after)|後))$",
    re.IGNORECASE,
)
_LATER = re.compile(r"(in|after)\s+", re.IGNORECASE)


class Interval(NamedTuple):
    length: str  # the text without "ago" or "later"
    seconds: float
    direction: Direction | None


@lru_cache(maxsize=4096)
def parse_interval(text: str) -> Interval:
    """Read "90 sec", "an hour and a half", "1h30m", "３ヶ月" or "2 days later". Zero is allowed."""
    length = text.strip()
    if len(length) > _LONGEST_TEXT:
        raise InputError(f"{quoted(text)} is too long to be a length of time")
    direction: Direction | None = None
    if ending := _DIRECTION.search(length):
        length, direction = length[: ending.start()], "before" if ending["before"] else "after"
    elif opening := _LATER.match(length):
        length, direction = length[opening.end() :], "after"
    seconds = _total_seconds(_normalised(length), text)
    if seconds > LONGEST_SECONDS:
        raise InputError(f"{quoted(text)} is longer than the limit of 10,000 years")
    return Interval(length, float(seconds), direction)


def seconds_mentioned(sentence: str) -> set[float]:
    """The lengths of time within running text, however they are spelt."""
    found = set()
    for mention in _MENTION.findall(_normalised(sentence)):
        with suppress(InputError):
            found.add(parse_interval(mention).seconds)
    return found


def _normalised(text: str) -> str:
    # NFKC alone would turn 1½ into 11/2.
    spaced = re.sub("(?=[¼-¾⅐-⅞])", " ", text)
    plain = folded(spaced).replace("⁄", "/")
    unhyphenated = re.sub(r"(?<=[a-z0-9])-(?=[a-z])", " ", plain)
    return _HEDGES.sub("", readable(unhyphenated, "ja"))


def _total_seconds(words: str, original: str) -> Fraction:
    if read_number(words) is not None:
        raise InputError(f"{quoted(original)} has no unit; add one, such as seconds or days")
    parts: list[re.Match[str]] = []
    while part := _PART.match(words, parts[-1].end() if parts else 0):
        parts.append(part)
    unreadable = InputError(
        f"{quoted(original)} is not a length of time; "
        "write one amount and its unit, like '90 sec', '1.5 hours' or '3ヶ月'"
    )
    if not parts or parts[-1].end() != len(words):
        raise unreadable
    total, previous_unit = Fraction(0), LONGEST_SECONDS
    for part in parts:
        amount, unit = _amount(part["amount"].strip()), _UNITS.get(part["unit"], 60)
        # In 1h30m and 2m30s, the other unit tells.
        is_unclear = len(parts) == 1 or (
            part is not parts[0] and previous_unit > SECONDS_IN["hour"]
        )
        if part["unit"] == "m" and amount is not None and is_unclear:
            raise InputError(f"{quoted(original)} could be minutes or months; write the unit out")
        if amount is None or amount < 0 or unit >= previous_unit:
            raise unreadable
        total += (amount + (Fraction(1, 2) if part["half"] else 0)) * unit
        previous_unit = unit
    return total


def _amount(words: str) -> Fraction | None:
    if words.endswith(" and a half"):
        whole = _amount(words.removesuffix(" and a half"))
        return None if whole is None else whole + Fraction(1, 2)
    if words in ("a", "an"):
        return Fraction(1)
    bare = re.sub(r"^an? | (of )?an?$", "", words)
    if bare in _FRACTIONS:
        return _FRACTIONS[bare]
    if words in _WORDS:
        return Fraction(_WORDS[words])
    if mixed := re.fullmatch(r"(?:([0-9]+) )?([0-9]+)/([1-9][0-9]*)", bare):
        return int(mixed[1] or 0) + Fraction(int(mixed[2]), int(mixed[3]))
    return read_number(words) if words.isascii() else _kanji_number(words)


def _kanji_number(words: str) -> Fraction | None:
    # Digits side by side are a range (二三日 is "two or three days"), which this refuses.
    places = _KANJI.fullmatch(words.translate(_KANJI_DIGITS))
    if places is None:
        return None
    *larger, ones = places.groups()
    powers = zip(larger, (1000, 100, 10), strict=True)
    return Fraction(
        sum(int(d or 1) * power for d, power in powers if d is not None) + int(ones or 0)
    )


def describe_seconds(seconds: float) -> str:
    """A rounded length for people to read: `90 seconds` becomes `1.5 minutes`."""
    unit = max(
        (u for u in SECONDS_IN if SECONDS_IN[u] <= max(seconds, 1)), key=SECONDS_IN.__getitem__
    )
    count = seconds / SECONDS_IN[unit]
    amount = f"{count:.{1 if count < 10 else 0}f}".removesuffix(".0")
    return f"{amount} {unit}{'' if amount == '1' else 's'}"


def write_amount(amount: float, unit: str, language: str) -> str:
    """`3 months`, or `3ヶ月`."""
    number = plain_number(float(amount))
    if language == "ja":
        return f"{number}{_JAPANESE_UNITS[unit]}"
    return f"{number} {unit}{'' if number == 1 else 's'}"


def write_interval(seconds: float, language: str) -> str:
    """In the largest unit that divides it, so that it reads back as the same seconds."""
    dividing = (unit for unit in reversed(SECONDS_IN) if seconds % SECONDS_IN[unit] == 0)
    unit = next(dividing, "second")
    return write_amount(seconds / SECONDS_IN[unit], unit, language)
