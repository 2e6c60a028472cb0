"""One question of a task: its kind, its wording and its options."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self, get_args

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from tacomet.errors import quoted
from tacomet.judgements import FIRST, SECOND, TIE, Kind, Scale
from tacomet.numerals import plain_number
from tacomet.options import Options
from tacomet.tables import name_key

KINDS: tuple[str, ...] = get_args(Kind)
YES, NO = "yes", "no"
SIDES = ("A", "B")  # as annotators see them
UNITS = ("seconds", "minutes", "hours", "days", "weeks", "months")
LARGEST_NUMBER = 1e15
LONGEST_TEXT = 1500
_USUAL_POINTS = 5
_NAME = re.compile("[a-z][a-z0-9_]{0,39}")
_OPTION_COUNTS = {
    "yes-no": (2, 2),
    "choice": (2, 50),
    "likert": (2, 11),
    "preference": (2, 3),
    "interval": (len(UNITS), len(UNITS)),
}
_VALUES = {"yes-no": (YES, NO), "preference": (*SIDES, TIE), "interval": UNITS}


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a null character")
    return text


Text = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=30_000), AfterValidator(_storable)
]
Line = Annotated[Text, StringConstraints(min_length=1, max_length=1000)]
Wording = Line | dict[str, Line]  # the latter by the value of the task's `vary_by` column


class Option(Options):
    value: Line  # what is stored
    label: Text  # what annotators read


class Question(Options):
    name: str
    kind: Kind
    text: Wording
    options: tuple[Option, ...] = ()
    low: float | None = Field(None, ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)
    high: float | None = Field(None, ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)
    ties: bool = True
    optional: bool = False

    @model_validator(mode="before")
    @classmethod
    def _spell_out_options(cls, given: Any) -> Any:
        """They may come as labels alone, or as a table from values to labels."""
        if not isinstance(given, Mapping):
            return given
        kind, options = str(given.get("kind")), given.get("options") or []
        if isinstance(options, list | tuple) and not any(isinstance(o, Mapping) for o in options):
            labels = list(map(str, options)) or [""] * _USUAL_POINTS * (kind == "likert")
            points = [str(point) for point in range(1, len(labels) + 1)]
            values = points if kind == "likert" else [*_VALUES.get(kind, ()), *labels]
            options = [{"value": v, "label": t} for v, t in zip(values, labels, strict=False)]
        elif isinstance(options, Mapping):
            options = [{"value": value, "label": label} for value, label in options.items()]
        return {"name": kind.replace("-", "_"), **given, "options": options}

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if not _NAME.fullmatch(self.name):
            raise ValueError(
                f"{quoted(self.name)} cannot be a name; use up to 40 of a-z, 0-9 and _, "
                "starting with a letter"
            )
        if self.kind != "number" and (self.low is not None or self.high is not None):
            raise ValueError("only a number has low and high; a Likert scale takes options")
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError("low must be below high")
        if not self.ties and (self.kind != "preference" or TIE in self.values):
            raise ValueError("ties = false is for a preference with two options")
        if self.options or self.kind == "choice":  # other kinds have usual ones
            self._check_options()
        return self

    def _check_options(self) -> None:
        if self.kind not in _OPTION_COUNTS:
            raise ValueError(f"a {self.kind} question has no options")
        fewest, most = _OPTION_COUNTS[self.kind]
        if not fewest <= (number := len(self.options)) <= most:
            wanted = fewest if fewest == most else f"{fewest} to {most}"
            raise ValueError(f"a {self.kind} question takes {wanted} options, not {number}")
        fixed = tuple(map(str, range(1, most + 1))) if self.kind == "likert" else ()
        fixed = fixed or (_VALUES[self.kind] if self.kind in ("preference", "interval") else ())
        if fixed and self.values != fixed[:number]:
            raise ValueError(f"give the options of a {self.kind} question as a list of labels")
        if self.kind != "likert" and not all(option.label for option in self.options):
            raise ValueError("an option's label is empty")
        if self.kind == "likert" and any(
            o.label.lstrip("-").isdecimal() and o.label != o.value for o in self.options
        ):
            raise ValueError("a Likert scale counts from 1; for other numbers, ask for a number")
        for texts in (self.values, list(self.labels.values())):
            if len({text.casefold() for text in texts}) < number:
                raise ValueError("two options are alike")
            if not all(text.replace("\u3000", "").isprintable() for text in texts):
                raise ValueError("an option must be one line of text")

    @property
    def values(self) -> tuple[str, ...]:
        return tuple(option.value for option in self.options)

    @property
    def stored_values(self) -> tuple[str, ...]:
        """A preference is stored by the item's own sides, not as the option that was chosen."""
        if self.kind == "preference":
            return (FIRST, SECOND, TIE)[: len(self.options)]
        return self.values

    @property
    def labels(self) -> dict[str, str]:
        """By value, as annotators read them. A Likert point has its number in front."""
        if self.kind != "likert":
            return {option.value: option.label for option in self.options}
        return {
            o.value: o.value if o.label in ("", o.value) else f"{o.value}: {o.label}"
            for o in self.options
        }

    def option_named(self, text: str) -> str | None:
        """The value of the option with that value or label, however a file spells its case."""
        wanted = text.strip().casefold()
        names = [(o.value, o.value) for o in self.options] + list(self.labels.items())
        names += [(o.value, o.label) for o in self.options if name_key(o.label)]
        return next((value for value, name in names if name.casefold() == wanted), None)

    @property
    def bounds(self) -> str:
        """Of a number, in signs that need no language."""
        low, high = (None if end is None else plain_number(end) for end in (self.low, self.high))
        if low is None:
            return "" if high is None else f"≤ {high}"
        return f"≥ {low}" if high is None else f"{low} – {high}"

    def allows(self, number: float) -> bool:
        low = -LARGEST_NUMBER if self.low is None else self.low
        return low <= number <= (LARGEST_NUMBER if self.high is None else self.high)

    @property
    def scale(self) -> Scale:
        if self.kind == "likert":
            return Scale(self.name, self.kind, tuple(o.label or o.value for o in self.options))
        return Scale(self.name, self.kind, self.values * (self.kind in ("yes-no", "choice")))
