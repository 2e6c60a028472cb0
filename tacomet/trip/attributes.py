"""The 20 physical attributes, and how their values are coded.

A value is 0 unknown, 1 false or 2 true. The two locations have their own values, kinds of move.
"""

from typing import NamedTuple

from tacomet.errors import InputError, quoted

# A file's label is a transition: ?→?, F→F, T→T, T→F, F→T, ?→F, ?→T, F→?, T→?.
_BEFORE = (0, 1, 2, 2, 1, 0, 0, 1, 2)
_AFTER = (0, 1, 2, 1, 2, 1, 2, 0, 0)


class Attribute(NamedTuple):
    name: str
    words: tuple[str, ...]  # for each value, so there are as many as it has classes
    default: int = 0

    @property
    def is_location(self) -> bool:
        return self.name.endswith("location")

    @property
    def labels(self) -> int:
        """How many labels a file may use."""
        return len(self.words) if self.is_location else len(_BEFORE)

    def split(self, label: int) -> tuple[int, int]:
        """A file's label as its precondition and its effect."""
        return (label, label) if self.is_location else (_BEFORE[label], _AFTER[label])

    def is_claim(self, value: int) -> bool:
        """Whether verifiability counts this value."""
        return value not in (0, self.default)


def _two_valued(name: str, false: str, true: str, default: int = 0) -> Attribute:
    return Attribute(name, ("unknown", false, true), default)


ATTRIBUTES = (
    Attribute("h_location", ("does not move", "disappears", "moves somewhere new")),
    _two_valued("conscious", "unconscious", "conscious", default=2),
    _two_valued("wearing", "undressed", "dressed"),
    _two_valued("h_wet", "dry", "wet"),
    _two_valued("hygiene", "dirty", "clean"),
    Attribute(
        "location",
        (
            *("does not move", "disappears", "picked up", "put down", "put on", "removed"),
            *("put into a container", "taken out of a container", "moved somewhere new"),
        ),
    ),
    _two_valued("exist", "absent", "exists", default=2),
    _two_valued("clean", "dirty", "clean"),
    _two_valued("power", "unpowered", "powered"),
    _two_valued("functional", "broken", "working", default=2),
    _two_valued("pieces", "whole", "in pieces"),
    _two_valued("wet", "dry", "wet"),
    _two_valued("open", "closed", "open"),
    _two_valued("temperature", "cold", "hot"),
    _two_valued("solid", "fluid", "solid"),
    _two_valued("contain", "empty", "holding something"),
    _two_valued("running", "off", "on"),
    _two_valued("moveable", "stuck", "moveable", default=2),
    _two_valued("mixed", "separate", "mixed"),
    _two_valued("edible", "inedible", "edible"),
)
INDEX_OF = {attribute.name: index for index, attribute in enumerate(ATTRIBUTES)}
_OF_PEOPLE = 5


def attribute_index(name: str) -> int:
    if name not in INDEX_OF:
        raise InputError(f"there is no attribute {quoted(name)}; use {', '.join(INDEX_OF)}")
    return INDEX_OF[name]


def is_person(entity: str) -> bool:
    """The rule of the benchmark's own code."""
    return entity[:1].isupper() and entity != "TV"


def attributes_of(entity: str) -> range:
    """The indices of the attributes that this entity carries."""
    return range(_OF_PEOPLE) if is_person(entity) else range(_OF_PEOPLE, len(ATTRIBUTES))
