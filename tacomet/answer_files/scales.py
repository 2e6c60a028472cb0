"""Which kind of question a file's answers are to, and their values as a report takes them."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from tacomet.answer_files.reading import Answers
from tacomet.answer_files.values import amounts_in, class_key, classes_in, places_in
from tacomet.errors import InputError, quoted
from tacomet.intervals import parse_interval
from tacomet.judgements import FIRST, SECOND, TIE, Kind, Scale
from tacomet.numerals import read_number
from tacomet.tables import listed

MOST_LEVELS = 50
_MOST_LEVELS_UNASKED = 12  # more whole numbers than this are amounts, and more words may be text
_YES_AND_NO = (
    *(("yes", "no"), ("1", "0"), ("valid", "invalid"), ("true", "false"), ("y", "n")),
    *(("correct", "incorrect"), ("はい", "いいえ")),
)
_PREFERENCES = (FIRST, SECOND, TIE)


class Scaled(NamedTuple):
    scale: Scale
    values: Sequence[str | float]  # by row
    warnings: Sequence[str] = ()


def scaled(answers: Answers, name: str, kind: Kind | None, levels: Sequence[str]) -> Scaled:
    """The answers are to one question. Without `kind`, they must leave no doubt of it."""
    spellings = classes_in(answers).texts
    about = f"{answers.file.name}: {quoted(name)}"
    chosen, warnings = kind or ("likert" if levels else _evident_kind(name, spellings)), []
    if chosen is None:
        raise InputError(
            f"{about} could be of several kinds (its answers are {listed(spellings, 6)}); say "
            "which with --kind choice, likert, number, interval or text"
        )
    if chosen in ("text", "number", "interval"):
        if levels:
            raise InputError(f"--levels: a question of the kind {chosen} has none")
        if chosen == "text":
            return Scaled(Scale(name, chosen), answers.texts.by_row())
        measured = amounts_in(answers, seconds=chosen == "interval")
        scale = Scale(name, "interval" if measured.are_seconds else "number")
        return Scaled(scale, measured.values.tolist(), measured.warnings)

    named = list(levels) or _evident_levels(about, chosen, spellings)
    if len(named) > MOST_LEVELS:
        raise InputError(f"{about} has {len(named):,} levels, and the limit is {MOST_LEVELS}")
    if chosen == "yes-no" and len(named) != 2:
        raise InputError("--levels: name the yes and then the no")
    if chosen == "preference" and len(named) > 3:
        raise InputError("--levels: name the first side, the second, and any answer for a tie")
    places = places_in(answers, named, or_points=chosen == "likert")
    if chosen == "likert":
        if class_key(named[0]) != 1 and not isinstance(class_key(named[0]), str):
            warnings.append(f"{about}: points count from 1, so {named[0]} is reported as 1")
        return Scaled(Scale(name, chosen, tuple(named)), (places + 1.0).tolist(), warnings)
    if chosen == "choice" and not kind:
        warnings.append(f"{about}: its answers are taken to have no order; --levels gives one")
    meant = _PREFERENCES if chosen == "preference" else tuple(named)
    scale = Scale(name, chosen, () if chosen == "preference" else meant)
    return Scaled(scale, [meant[place] for place in places.tolist()], warnings)


def leaves_doubt(answers: Answers, name: str, kind: Kind | None) -> bool:
    """Of the kind or, where that is given, of the levels."""
    if kind:
        return kind in ("likert", "choice")
    return _evident_kind(name, classes_in(answers).texts) in (None, "choice")


def _evident_kind(name: str, spellings: Sequence[str]) -> Kind | None:
    keys = set(map(class_key, spellings))
    if name == "interval":  # a study's export has bare seconds
        return "interval"
    if _yes_and_no(spellings):
        return "yes-no"
    if keys <= set(_PREFERENCES):
        return "preference"
    amounts = list(map(_amount_kind, spellings))
    if amounts.count(None) < len(amounts) / 2:  # reading will name the rows that are neither
        if "interval" in amounts:
            return "interval"
        are_whole = all(isinstance(key, Fraction) and key.is_integer() for key in keys)
        return None if are_whole and len(keys) <= _MOST_LEVELS_UNASKED else "number"
    return "choice" if 1 < len(keys) <= _MOST_LEVELS_UNASKED else None


def _amount_kind(text: str) -> Kind | None:
    try:
        if read_number(text) is not None:
            return "number"
        parse_interval(text)
    except InputError:
        return None
    return "interval"


def _yes_and_no(spellings: Sequence[str]) -> list[str]:
    spelled = {class_key(text): text for text in spellings}
    for pair in _YES_AND_NO:
        if spelled.keys() <= set(map(class_key, pair)):
            return [spelled.get(class_key(word), word) for word in pair]
    return []


def _evident_levels(about: str, kind: Kind, spellings: Sequence[str]) -> list[str]:
    keys = list(map(class_key, spellings))
    whole = [int(key) for key in keys if isinstance(key, Fraction) and key.is_integer()]
    are_whole = len(whole) == len(keys)
    if kind == "preference" and set(keys) <= set(_PREFERENCES):
        return list(_PREFERENCES)
    if kind == "yes-no" and (pair := _yes_and_no(spellings)):
        return pair
    if kind == "choice" and len(keys) > 1:
        return sorted(spellings, key=read_number if are_whole else str.casefold)  # type: ignore[arg-type]
    if kind == "likert" and are_whole and 0 < max(whole) - (low := min(1, *whole)) < MOST_LEVELS:
        return [str(point) for point in range(low, max(whole) + 1)]
    order = {
        "yes-no": "the yes and then the no",
        "preference": "the answers for the first side, the second and a tie",
        "likert": "the points from lowest to highest",
    }.get(kind, "the options")
    raise InputError(f"{about} has the answers {listed(spellings)}; give {order} with --levels")
