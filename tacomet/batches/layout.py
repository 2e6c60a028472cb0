"""Which answer fields go with which shown columns, when one row holds several items."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tacomet.batches.families import Family, families, named_by, same, spelling
from tacomet.batches.submissions import Submissions
from tacomet.errors import InputError, quoted
from tacomet.tables import listed, name_key

_NOTE = re.compile(r"(optional|user|worker|general)?(comments?|feedback)(box|text|area)?|consent")
_ECHOED = {"workerid", "assignmentid", "hitid"}  # hidden fields; they would undo the pseudonyms
_OWN = {"task", "off_1"}  # the inputs of a batch that a study exported
_OWN_ANSWER = re.compile(r"(\w+_)?(amount|answer|written)_#")
_AMOUNTS = ("amount", "number", "num", "value", "quantity", "duration", "time", "")
_PAIRING = "name the columns that go together, as in --item 'text#' --answer 'rating#'"

Places = dict[str, tuple[str, int]]  # for a numbered name: its family, and the slot that it is in


class Asked(NamedTuple):
    question: str
    field: str
    unit: str  # the field with the answer's unit, if there is one


@dataclass
class Slot:
    """One item's place in a row."""

    shown: dict[str, int]  # by family or name: the position in a submission's `shown`
    off: int | None = None  # the position of a cell that marks the slot as unused
    asked: list[Asked] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)  # by family or name: the field


@dataclass(frozen=True)
class Layout:
    slots: list[Slot]
    warnings: list[str]


def find_layout(table: Submissions) -> Layout:
    choice = table.choice
    own = set(table.shown) >= _OWN and not choice.item
    fields = [name for name in table.fields if name_key(name) not in _ECHOED]
    warnings: list[str] = []
    shown_places, places = _places(table, fields, warnings, own=own)
    family = {name: places[name][0] if name in places else name for name in fields}

    if choice.answer:
        chosen = [name for pattern in choice.answer for name in _fields(pattern, fields, "answer")]
    elif own:
        chosen = [name for name in fields if _OWN_ANSWER.fullmatch(family[name])]
    else:
        chosen = [name for name in fields if not _is_note(family[name])] or fields
    units = _units(chosen, fields, choice.unit, places)
    unit_fields = set(units.values())
    asked = dict.fromkeys(name for name in chosen if name not in unit_fields)
    rest = [name for name in fields if name not in asked and name not in unit_fields]
    notes = dict.fromkeys(n for n in rest if own or not table.is_mturk or _is_note(family[n]))
    if unused := dict.fromkeys(family[name] for name in rest if name not in notes):
        warnings.append(f"left out the fields that --answer does not name: {listed(unused)}")

    slots: dict[int | None, Slot] = {}
    for name in asked:
        number = places[name][1] if name in places else None
        if number not in slots:
            slots[number] = _slot(table.shown, shown_places, number, own=own)
            for note in notes:
                if note not in places or places[note][1] == number:
                    slots[number].notes[family[note]] = note
        slots[number].asked.append(Asked(family[name], name, units.get(name, "")))
    return Layout([slots[n] for n in sorted(slots, key=lambda n: (n is None, n))], warnings)


def _is_note(name: str) -> bool:
    return bool(_NOTE.fullmatch(name_key(name)))


def _bare(pattern: str) -> str:
    return re.sub(r"(?i)^(answer|input)\.", "", pattern)


def _fields(pattern: str, fields: Sequence[str], option: str) -> list[str]:
    if found := named_by(pattern, fields) or named_by(_bare(pattern), fields):
        return found
    raise InputError(
        f"there is no {quoted(pattern)} field for --{option} (found {listed(fields, 40, 60)})"
    )


def _places(
    table: Submissions, fields: Sequence[str], warnings: list[str], *, own: bool
) -> tuple[Places, Places]:
    """The slots of the shown columns and of the fields. None has one if a row is one item."""
    shown, given = families(table.shown), families(fields)
    named = [t for t in shown if any(same(t, _bare(pattern)) for pattern in table.choice.item)]
    if own or named:
        numbers = sorted(shown["off_#" if own else named[0]])
    elif table.choice.item:
        return {}, {}
    else:
        answered = {frozenset(members) for members in given.values()}
        alike = [sorted(members) for members in shown.values() if frozenset(members) in answered]
        numbers = max(alike, key=len, default=[])
        if len(numbers) < 2:
            _check_unpaired(shown, given, warnings)
            return {}, {}

    def place(found: dict[str, Family], patterns: Sequence[str]) -> Places:
        fits: dict[str, list[tuple[tuple[bool, bool], str, int]]] = {}
        for template, members in found.items():
            if own and not template.endswith("_#"):  # a number in a question's name
                continue
            is_named = any(same(template, _bare(pattern)) for pattern in patterns)
            equal = sorted(members) == numbers
            if equal or ((own or is_named) and members.keys() <= set(numbers)):
                by_slot = members
            elif is_named and len(members) == len(numbers):  # counted from 0 here and 1 there
                by_slot = dict(zip(numbers, (members[n] for n in sorted(members)), strict=True))
            elif is_named:
                raise InputError(f"{quoted(template)} does not have one column for each item")
            else:
                continue
            for number, name in by_slot.items():
                fits.setdefault(name, []).append(((is_named, equal), template, number))
        places = {}
        for name, ways in fits.items():
            best, *others = sorted(ways, reverse=True)
            if any(rank == best[0] and number != best[2] for rank, _, number in others):
                raise InputError(f"either number in {quoted(name)} could be the item's; {_PAIRING}")
            places[name] = best[1:]
        return places

    places = place(given, [*table.choice.answer, table.choice.unit or ""])
    if named and not places:
        raise InputError(f"no answer field is numbered as {quoted(named[0])} is; {_PAIRING}")
    return place(shown, table.choice.item), places


def _check_unpaired(shown: dict[str, Family], given: dict[str, Family], told: list[str]) -> None:
    lefts, rights = (
        {frozenset(members): name for name, members in reversed(side.items()) if len(members) > 1}
        for side in (shown, given)
    )
    for inputs, left in reversed(lefts.items()):
        for answers, right in reversed(rights.items()):
            cause = f"the input {quoted(left)} and the answer {quoted(right)} differ in numbering"
            if len(inputs) == len(answers):
                raise InputError(f"{cause}; {_PAIRING}, or with no # if a row is one item")
            if not told and len(inputs & answers) > 1:
                told.append(f"{cause}, so a row is read as one item; if it has more, {_PAIRING}")


def _units(
    chosen: Sequence[str], fields: Sequence[str], pattern: str | None, places: Places
) -> dict[str, str]:
    """For each field that holds an amount, the field with its unit."""
    if pattern:
        units = _fields(pattern, fields, "unit")
        by_slot = {places[unit][1] if unit in places else None: unit for unit in units}
        if len(by_slot) < len(units):
            raise InputError(f"--unit {quoted(pattern)} names several fields for one item")
        return {
            name: unit
            for name in chosen
            if (unit := by_slot.get(places[name][1] if name in places else None, by_slot.get(None)))
            and name != unit
        }
    pairs, by_spelling = {}, {spelling(name): name for name in reversed(chosen)}
    for unit in fields:
        if word := re.search(r"(?<![a-z])units?(?![a-z])|units?$", unit):
            for amount in _AMOUNTS:
                wanted = f"{unit[: word.start()]}{amount}{unit[word.end() :]}"
                if partner := by_spelling.get(spelling(wanted)):
                    pairs[partner] = unit
                    break
    return pairs


def _slot(names: Sequence[str], places: Places, number: int | None, *, own: bool) -> Slot:
    """An item is its own numbered columns and the unnumbered ones, such as a shared passage."""
    shown = {}
    for at, name in enumerate(names):
        if number is None or name not in places:
            shown[name] = at
        elif places[name][1] == number:
            shown[places[name][0]] = at
    if not own:
        return Slot(shown)
    del shown["task"]  # an item is the same one in whichever task it comes
    return Slot(shown, shown.pop("off_#", None))
