"""A task: what an item shows, and what annotators are asked about it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from tacomet.errors import InputError, quoted
from tacomet.hashing import hash_value
from tacomet.judgements import FIRST, SECOND
from tacomet.options import Options
from tacomet.questions import Line, Question, Text, Wording

PRESETS = ("interval", "validity")
MOST_QUESTIONS = 20
_MOST_TEXT_QUESTIONS = 5

# Assumed, until a pilot measures them: seconds for an answer, and characters read in a second.
_SECONDS_TO_ANSWER = {
    "yes-no": 4,
    "choice": 5,
    "likert": 5,
    "preference": 6,
    "number": 8,
    "interval": 8,
    "text": 30,
}
_READING_RATE = {"en": 20, "ja": 8}
_SHORTEST_READING_SECONDS = 4

Content = dict[str, str]  # an item's texts, by column


class Shown(Options):
    column: Line
    label: Wording


class Example(Options):
    shown: dict[str, Text]
    answer: Line
    why: Text = ""


class Written(Options):
    """The part of a task that its author writes."""

    title: Text = Field("", max_length=120)
    instructions: tuple[Text, ...] = ()
    show: tuple[Shown, ...] = Field((), max_length=20)
    vary_by: Line | None = None  # a column that is not shown, whose value chooses the wording
    questions: tuple[Question, ...] = Field(max_length=MOST_QUESTIONS)
    examples: tuple[Example, ...] = Field((), max_length=20)

    @field_validator("instructions", mode="before")
    @classmethod
    def _in_paragraphs(cls, given: Any) -> Any:
        return list(filter(str.strip, given.split("\n\n"))) if isinstance(given, str) else given

    @field_validator("questions", "examples", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, Mapping) else given

    @field_validator("show", mode="before")
    @classmethod
    def _with_labels(cls, given: Any) -> Any:
        """Columns alone, or a table from columns to labels."""
        if isinstance(given, Mapping):
            return [{"column": column, "label": label} for column, label in given.items()]
        given = [given] if isinstance(given, str) else given
        return [_labelled(each) for each in given] if isinstance(given, list) else given

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for key, names in (
            ("questions", [question.name for question in self.questions]),
            ("show", [shown.column for shown in self.show]),
        ):
            if twice := [name for name, times in Counter(names).items() if times > 1]:
                raise ValueError(f"{key}: two are named {quoted(twice[0])}")
        if all(question.optional for question in self.questions):
            raise ValueError("questions: give at least one that is not optional")
        if sum(question.kind == "text" for question in self.questions) > _MOST_TEXT_QUESTIONS:
            raise ValueError(f"questions: at most {_MOST_TEXT_QUESTIONS} may be free text")
        varying = {frozenset(each) for each in self._wordings() if isinstance(each, dict)}
        if len(varying) != bool(self.vary_by) or frozenset() in varying:
            raise ValueError(
                "vary_by: name a column here exactly if some wording is a table, and give each "
                "such table the same keys"
            )
        return self

    def _wordings(self) -> list[Wording]:
        return [shown.label for shown in self.show] + [q.text for q in self.questions]

    @property
    def compares(self) -> bool:
        """Whether an item is a pair of outputs."""
        return any(question.kind == "preference" for question in self.questions)

    def variant(self, cell: str) -> str:
        """A cell of the `vary_by` column, as the wording spells it."""
        known = next(each for each in self._wordings() if isinstance(each, dict))
        if found := next((key for key in known if key.casefold() == cell.casefold()), None):
            return found
        raise InputError(f"the {self.vary_by} is {quoted(cell)}; use {' or '.join(known)}")


def _labelled(column: Any) -> Any:
    if not isinstance(column, str):
        return column
    return {"column": column, "label": column[:1].upper() + column[1:].replace("_", " ")}


class Task(Written):
    """With nothing left to a default, as a study's plan keeps it."""

    output: str  # the shown column that holds what a system wrote
    consent: str
    captions: dict[str, str]

    @model_validator(mode="after")
    def _examples_are_items(self) -> Self:
        for example in self.examples:
            if set(example.shown) != set(self.columns):
                raise ValueError(f"examples: each must show {', '.join(self.columns)}")
            if self.vary_by:
                example.shown[self.vary_by] = self.variant(example.shown[self.vary_by])
        return self

    @property
    def context(self) -> list[str]:
        """The columns of an item's content but for its outputs."""
        shown = [each.column for each in self.show if each.column != self.output]
        return [*shown, self.vary_by] if self.vary_by and self.vary_by not in shown else shown

    @property
    def outputs(self) -> list[str]:
        return [FIRST, SECOND] if self.compares else [self.output]

    @property
    def columns(self) -> list[str]:
        return self.context + self.outputs

    def worded(self, wording: Wording, content: Mapping[str, str]) -> str:
        return wording if isinstance(wording, str) else wording[content[self.vary_by or ""]]

    def prefix(self, question: Question) -> str:
        """Of the names of its form fields."""
        return f"{question.name}_" if len(self.questions) > 1 else ""

    def folded(self, by_question: Mapping[str, Any]) -> Any:
        """As it is stored: the value of the only question, or else a mapping by question."""
        return dict(by_question) if len(self.questions) > 1 else next(iter(by_question.values()))

    def assumed_seconds(self, characters: int, language: str) -> float:
        """For an item of that length."""
        reading = max(_SHORTEST_READING_SECONDS, round(characters / _READING_RATE[language]))
        answers = (_SECONDS_TO_ANSWER[q.kind] / (1 + 2 * q.optional) for q in self.questions)
        return float(round(reading + sum(answers)))


def paired(context: Mapping[str, str], one: str, other: str) -> tuple[Content, bool]:
    """The item for two outputs, and whether `other` became its first side.

    Their hashes order them, so the order tells nothing of the systems, and a pair is the same
    item whichever way round a table has it.
    """
    swapped = hash_value([context, other]) < hash_value([context, one])
    first, second = (other, one) if swapped else (one, other)
    return {**context, FIRST: first, SECOND: second}, swapped
