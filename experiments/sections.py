"""The sections of an experiment file, and the rules within each."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from tacomet.action_prompts import RankOptions
from tacomet.building.options import BuildOptions, TranslateOptions
from tacomet.languages import Language
from tacomet.options import GenerateOptions, Options, StudyOptions, TrainOptions

LONGEST_NAME = 40  # what it makes is named after it


def part_of[T: Options](section: Options, kind: type[T]) -> T:
    """A step's own settings, from a section that adds others to them."""
    return kind(**section.model_dump(include=set(kind.model_fields), exclude_unset=True))


class _Asked(Options):
    model: str | None = None
    endpoint: str | None = None


class Build(BuildOptions, _Asked):
    pass


class Translate(TranslateOptions, _Asked):
    pass


class Data(Options):
    folder: str = "."
    train: str | None = None
    test: str | None = None
    fetch: str | None = None
    atomic: str | None = None
    language: Language | None = None
    build: Build | None = None
    translate: Translate | None = None

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(map(bool, (self.test, self.fetch, self.build))) != 1:
            raise ValueError(
                "give one of test (a file), fetch (a release's name) or build (settings)"
            )
        if self.train and not self.test:
            raise ValueError("a train file needs a test file")
        if self.build and not self.atomic:
            raise ValueError("build needs an atomic file to take its events from")
        if self.build and not self.build.test_share:
            raise ValueError("build needs a test_share above 0, since systems are tested on it")
        return self


class System(Options):
    name: str = Field(min_length=1, max_length=LONGEST_NAME)
    base: str | None = None
    model: str | None = None
    file: str | None = None
    train_on: Literal["train", "atomic"] = "train"
    train: TrainOptions = TrainOptions()
    generate: GenerateOptions = GenerateOptions()

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(map(bool, (self.base, self.model, self.file))) != 1:
            raise ValueError(
                "give one of base (a model to finetune), model (one to use as it is) "
                "or file (generations made elsewhere)"
            )
        if {"train", "train_on"} & self.model_fields_set and not self.base:
            raise ValueError("train needs a base to finetune")
        if "generate" in self.model_fields_set and self.file:
            raise ValueError("generate has no use with a file")
        return self


class Judge(Options):
    base: str | None = None
    model: str | None = None
    train: TrainOptions = TrainOptions(objective="judge")

    @model_validator(mode="before")
    @classmethod
    def _trains_a_judge(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("train"), dict):
            return given | {"train": {"objective": "judge"} | given["train"]}
        return given

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if bool(self.base) == bool(self.model):
            raise ValueError("give one of base (a model to finetune) or model (a finished judge)")
        if "train" in self.model_fields_set and not self.base:
            raise ValueError("train needs a base to finetune")
        return self


class Rank(RankOptions):
    utterances: str
    actions: str
    language: Language | None = None


class Studies(StudyOptions):
    tasks: list[Literal["interval", "validity"]] = ["interval", "validity"]
    launch: bool = True
    rehearse: bool = False

    @model_validator(mode="after")
    def _has_a_task_that_can_stop_early(self) -> Self:
        if self.adaptive and "validity" not in self.tasks:
            raise ValueError("adaptive: only the validity task can stop early")
        return self


class ReportSettings(Options):
    published: bool = False
