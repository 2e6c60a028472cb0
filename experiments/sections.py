"""The sections of an experiment file, and the rules within each."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from tacomet.action_prompts import RankOptions
from tacomet.building.options import BuildOptions, TranslateOptions
from tacomet.errors import InputError
from tacomet.languages import Language
from tacomet.options import GenerateOptions, Options, Seed, StudyOptions, TrainOptions
from tacomet.trip.options import DEFAULT_VARIANT, TripOptions, base_name, trip_options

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


_Seeds = Annotated[list[Seed], Field(min_length=1, max_length=20)]
_TripSplit = Literal["train", "dev", "test"]


class TripSystem(Options):
    name: str = Field(min_length=1, max_length=LONGEST_NAME)
    variant: str = DEFAULT_VARIANT
    base: str | None = None
    seeds: _Seeds | None = None
    train: dict[str, Any] = {}
    optional: bool = False  # if it fails, the others go on

    def options(self, seed: int = 0) -> TripOptions:
        return trip_options(self.variant, self.train | {"seed": seed})

    @model_validator(mode="after")
    def _fits_its_variant(self) -> Self:
        if "seed" in self.train:
            raise ValueError("give seeds, a list, in place of train.seed")
        try:
            base_name(self.options(), self.base)
        except InputError as error:
            raise ValueError(str(error)) from None
        return self


class Trip(Options):
    folder: str = "."
    train: str
    test: str | None = None
    train_split: _TripSplit | None = None
    test_split: _TripSplit | None = None
    wikihow: str | None = None
    folds: int | None = Field(None, ge=2, le=20)
    seeds: _Seeds = [0]
    systems: list[TripSystem] = Field(min_length=1, max_length=50)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not (self.test or self.folds):
            raise ValueError("give test (a file), folds (a number, to cross-validate), or both")
        names = [system.name for system in self.systems]
        for system in self.systems:
            if names.count(system.name) > 1:
                raise ValueError(f"two systems are named {system.name!r}")
            if system.variant == "wikihow" and not self.wikihow:
                raise ValueError(f"{system.name} first trains on wikiHow, so give wikihow, a file")
        return self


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
