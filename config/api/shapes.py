"""The shapes that many calls take and return."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Id = Annotated[int, Field(ge=1, lt=2**63, strict=True)]
Name = Annotated[str, Field(min_length=1, max_length=100)]
Ref = Annotated[Id | Name, Field(description="An id or a name.")]
File = Annotated[Id, Field(description="An upload's id.")]
Model = Annotated[Id | str, Field(description="A stored model's id or name, or a hub name.")]
Several = Field(max_length=100)
TableFormat = Literal["jsonl", "csv", "tsv", "xlsx"]
Facts = dict[str, Any]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Reply(BaseModel):
    """It may have further keys, as the command of the same name has."""

    model_config = ConfigDict(extra="allow")


class Problem(BaseModel):
    code: str
    message: str
    fields: dict[str, str] = Field(description="What is wrong with each field that is at fault.")


class Refusal(BaseModel):
    error: Problem


class Thing(Reply):
    id: int
    name: str
    url: str = Field(description="Its page on the dashboard.")
    archived: bool
    created_at: datetime
    lineage: Facts = Field(description="What it was made from.")
    warnings: list[str] = []


class JobFacts(BaseModel):
    job: int
    title: str
    kind: str
    state: Literal["queued", "running", "stopped", "failed", "cancelled", "done"]
    phase: str
    done: int
    total: int
    seconds_left: float | None
    result: Facts = Field(description="Once it is done. `id` is that of what it made.")
    error: str
    warnings: list[str] = []


class StudyFacts(Thing):
    task: str
    state: Literal["draft", "open", "paused", "closed"]
    simulated: bool
    invite_url: str | None
    items: int
    answers: int
    answers_wanted: int
    complete_items: int
    annotators: int
    is_full: bool = Field(description="Every item that is being asked has its answers.")
