"""What an experiment file may say."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from experiments.sections import (
    LONGEST_NAME,
    Build,
    Data,
    Judge,
    Rank,
    ReportSettings,
    Studies,
    System,
    Translate,
    Trip,
)
from tacomet.options import EvaluateOptions, Options


class Experiment(Options):
    name: str = Field(min_length=1, max_length=LONGEST_NAME)
    data: Data | None = None
    systems: list[System] = Field([], max_length=50)
    evaluate: EvaluateOptions = EvaluateOptions()
    judge: Judge | None = None
    rank: Rank | None = None
    trip: Trip | None = None
    studies: Studies = Studies(tasks=[])
    report: ReportSettings = ReportSettings()

    @property
    def endpoints_asked(self) -> dict[str, Build | Translate]:
        """By step: the sections that call an outside service, and so may cost money."""
        steps = {"build": self.data.build, "translate": self.data.translate} if self.data else {}
        return {step: section for step, section in steps.items() if section and section.endpoint}

    def starts_from(self, system: System) -> System | None:
        """The other system whose model this one finetunes or uses, if it names one."""
        named = system.base or system.model
        return next((s for s in self.systems if s.name == named != system.name), None)

    @field_validator("systems", mode="before")
    @classmethod
    def _one_or_several(cls, given: object) -> object:
        return [given] if isinstance(given, dict) else given  # [systems] for [[systems]]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not self.systems:
            if not self.trip:
                raise ValueError("systems: give at least one, or a [trip] section")
            if idle := sorted(self.model_fields_set - {"name", "trip", "systems"}):
                raise ValueError(f"{idle[0]}: this needs [[systems]]")
        names = [system.name for system in self.systems]
        imported = {system.name for system in self.systems if system.file}
        for learner in self.trip.systems if self.trip else ():
            if learner.base in imported:
                raise ValueError(
                    f"trip: {learner.name} starts from {learner.base}, which is a file"
                )
        for system in self.systems:
            if names.count(system.name) > 1:
                raise ValueError(f"systems: two are named {system.name!r}")
            self._check_system(system, earlier=names[: names.index(system.name)])
        if self.judge:
            if (named := self.judge.base or self.judge.model) in names:
                raise ValueError(f"judge: it must be independent of the systems, so not {named}")
            if self.judge.base:
                self._check_has_train_split("the judge")
        if self.rank and all(system.file for system in self.systems):
            raise ValueError("rank: this needs a system that has a model")
        if self.studies.references and not self.data:
            raise ValueError("studies.references: this needs a [data] section with a test file")
        return self

    def _check_system(self, system: System, earlier: list[str]) -> None:
        if system.file:
            if self.data and (self.data.translate or not self.data.test):
                raise ValueError(
                    f"data: {system.name} is a file, so its test split must be one too"
                )
            return
        if not self.data:
            raise ValueError(f"data: {system.name} needs a [data] section with a test file")
        if (other := self.starts_from(system)) and (other.file or other.name not in earlier):
            raise ValueError(
                f"systems: {system.name} starts from {other.name}, which must come before it "
                "and have a model"
            )
        if system.train_on == "atomic" and not self.data.atomic:
            raise ValueError(f"data.atomic: {system.name} trains on ATOMIC, so give its file")
        if system.base and system.train_on == "train":
            self._check_has_train_split(system.name)

    def _check_has_train_split(self, learner: str) -> None:
        if not self.data or (self.data.test and not self.data.train):
            raise ValueError(f"data.train: {learner} is finetuned, so give a train file")
