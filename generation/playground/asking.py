"""Asking what comes before and after an event. The answer is a job's result, and is not kept."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from django.db.models import QuerySet
from pydantic import Field

from accounts.models import Project
from generation.sources import ModelSource
from tacomet.errors import InputError
from tacomet.languages import guess_language, readable
from tacomet.options import Options
from tacomet.quadruples import Quadruple
from tacomet.time_scale import BANDS, at_step, written
from worker.kinds import JobKind
from worker.models import Job
from worker.services import forget_all_but_latest, request_job

PLAY = JobKind("play", "generation.playground.jobs.play", Job.Queue.INTERACTIVE)
MOST_MODELS = 4
LONGEST_EVENT = 300
_ANSWERS_KEPT = 50


class PlayOptions(Options):
    decoding: Literal["greedy", "contrastive"] = Field(
        "greedy", description="contrastive prefers tokens that suit each interval."
    )


class Moment(NamedTuple):
    label: str
    row: Quadruple


def time_axis(event: str) -> list[Moment]:
    """From months before the event to months after it."""

    def side(relation: str, word: str) -> list[Moment]:
        row = Quadruple(event, relation, "", None, "")
        return [Moment(f"{written(band)} {word}", at_step(row, band)) for band in BANDS]

    return side("xNeed", "before")[::-1] + side("xEffect", "after")


def plays(project: Project) -> QuerySet[Job]:
    return Job.objects.filter(project=project, kind=PLAY.name)


def request_play(
    project: Project, event: str, models: Sequence[ModelSource], options: PlayOptions
) -> Job:
    event = " ".join(event.split())
    if not 0 < len(event) <= LONGEST_EVENT or not event.isprintable():
        raise InputError(f"event: write one of 1 to {LONGEST_EVENT} printable characters")
    models = list({model["identity"]: model for model in models}.values())
    if not 0 < len(models) <= MOST_MODELS:
        raise InputError(f"models: choose 1 to {MOST_MODELS}")
    forget_all_but_latest(plays(project), _ANSWERS_KEPT)
    arguments = {"event": event, "models": models, "decoding": options.decoding}
    return request_job(project, PLAY, f"Try “{event}”", arguments)


def timeline(result: dict[str, Any]) -> list[tuple[str, list[str]]]:
    """Each moment's label with what each model wrote, and the event itself in the middle."""
    language = guess_language([result["event"]])
    rows = [
        (moment["when"], [readable(tail, language) for tail in moment["tails"]])
        for moment in result["moments"]
    ]
    rows.insert(len(BANDS), ("now", [result["event"]]))
    return rows
