"""A task as a researcher gives it: its questions, and which columns of a table hold what."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from tacomet.errors import InputError, quoted
from tacomet.judgements import FIRST, SECOND
from tacomet.languages import Language, guess_language
from tacomet.options import Options
from tacomet.questions import Line
from tacomet.tables import TableFile, limits, name_key
from tacomet.tables.nested import load_toml
from tacomet.tasks import Written

OUTPUT = "output"  # in `show`, the place of the outputs when several columns hold them


class TaskFile(Written):
    language: Language | None = None
    output: tuple[Line, ...] = Field((), max_length=50)
    system: tuple[Line, ...] = ()
    group: Line | None = None
    interval: Line | None = None
    facets: tuple[Line, ...] = Field((), max_length=20)
    metrics: tuple[Line, ...] = Field((), max_length=50)

    @field_validator("output", "system", "facets", "metrics", mode="before")
    @classmethod
    def _one_or_several_columns(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _columns_fit(self) -> Self:
        if not self.show and not self.output:
            raise ValueError("show: name the columns that annotators see")
        outputs = self.output_columns
        if len(set(map(name_key, outputs))) < len(outputs):
            raise ValueError("output: a column is named twice")
        if self.system and len(self.system) != len(outputs):
            raise ValueError(f"system: give one column for each output ({', '.join(outputs)})")
        seen = set(map(name_key, [*self.context_columns, *outputs]))
        for column in (*self.system, *filter(None, [self.interval]), *self.metrics):
            if name_key(column) in seen:
                raise ValueError(f"show: {quoted(column)} would sway annotators, so leave it out")
        if self.metrics and len(outputs) > 1:
            raise ValueError("metrics: these need a table with one row for each output")
        if self.compares and len(outputs) == 1:
            if not self.system:
                raise ValueError(
                    "output: a preference needs two columns here, or else a system column by "
                    "which rows can be paired"
                )
            if not self.has_sources:
                raise ValueError("group: to pair rows, name this column or show their source")
        if self.compares and (taken := {FIRST, SECOND} & set(self.context_columns)):
            raise ValueError(f"show: {quoted(min(taken))} names a side, so rename that column")
        return self

    @property
    def output_columns(self) -> tuple[str, ...]:
        return self.output or (self.show[-1].column,)

    @property
    def output_key(self) -> str:
        """Under which `show` has the output. Never a wide table's column, which names a system."""
        first, *others = self.output_columns
        shown = (each.column for each in self.show if name_key(each.column) == name_key(first))
        return OUTPUT if others else next(shown, first)

    @property
    def context_columns(self) -> list[str]:
        outputs = set(map(name_key, [self.output_key, *self.output_columns]))
        shown = [each.column for each in self.show if name_key(each.column) not in outputs]
        return [*shown, self.vary_by] if self.vary_by and self.vary_by not in shown else shown

    @property
    def has_sources(self) -> bool:
        """Whether rows of different systems can be told to be about the same thing."""
        return bool(self.group or set(self.context_columns) - {self.vary_by})

    @property
    def annotators_language(self) -> Language:
        return self.language or guess_language([str(each.text) for each in self.questions])


class QuickTask(Options):
    """A task's settings as a command line or a form takes them. They go before a task file's."""

    question: str | None = Field(None, description="For a table with no task file: what to ask.")
    options: str | None = Field(
        None, description="Its options, or the names of a Likert scale's points, with commas or |."
    )
    low: float | None = Field(None, description="The lowest number that it allows.")
    high: float | None = Field(None, description="The highest number that it allows.")
    show: str | None = Field(None, description="The columns that annotators see, with commas.")
    output: str | None = Field(
        None,
        description="The column that is judged, or one for each system, with commas. "
        "By default the last that is shown.",
    )
    system: str | None = Field(None, description="The column that names each output's system.")
    group: str | None = Field(
        None, description="The column that names its source. By default the other shown texts."
    )
    facets: str | None = Field(None, description="Columns to break the results down by.")
    metrics: str | None = Field(None, description="Columns of automatic scores.")
    language: Language | None = Field(
        None, description="Of the pages. By default that of the questions."
    )


def _listed(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split("|" if "|" in text else ","))))


def read_task(file: TableFile | str, quick: QuickTask) -> TaskFile:
    """From a task file or, for one question, the name of its kind."""
    settings = quick.changed()
    for key in settings.keys() & {"options", "show", "output", "system", "facets", "metrics"}:
        settings[key] = _listed(settings[key])
    asked = {
        key: settings.pop(key) for key in ("question", "options", "low", "high") if key in settings
    }
    if isinstance(file, str):
        if "question" not in asked:
            raise InputError("question: say what annotators are asked, or give a task file")
        question = {"kind": file, "text": asked.pop("question")} | asked
        return TaskFile.checked(settings | {"questions": [question]})
    if asked:
        raise InputError(f"{next(iter(asked))}: with a task file, the questions are in that file")
    try:
        if len(file.data) > limits.TOML_BYTES:
            raise InputError(
                f"a task file may have at most {limits.in_megabytes(limits.TOML_BYTES)}"
            )
        return TaskFile.checked(load_toml(file.open_text().read()) | settings)
    except UnicodeDecodeError:
        problem = "a TOML file must be saved as UTF-8"
    except InputError as error:
        problem = str(error)
    raise InputError("\n".join(f"{file.name}: {line}" for line in problem.splitlines()))
