"""The losses of some jobs, as the coordinates of one small chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Avg, F, Max

from worker.models import Job

MOST_CURVES = 8  # each has a colour and a dash of its own
_MOST_POINTS = 120
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 628, 12, 188  # the plot area in the template's view box


@dataclass(frozen=True)
class Curve:
    job: Job
    points: str
    steps: int
    steps_averaged: int
    first: float
    last: float


@dataclass(frozen=True)
class LossChart:
    curves: list[Curve]
    ticks: list[tuple[str, str]]  # the height and label of each grid line
    steps: int


def loss_chart(jobs: Sequence[Job]) -> LossChart | None:
    """Jobs that have reported no loss are left out."""
    series = {job: found for job in jobs[:MOST_CURVES] if (found := _means(job))}
    if not series:
        return None
    steps = max(max(means[-1][0], job.total) for job, (_, means) in series.items())
    losses = [loss for _, means in series.values() for _, loss in means]
    low, high = math.floor(min(losses)), math.floor(max(losses)) + 1

    def height(loss: float) -> str:
        return f"{_BOTTOM - (loss - low) / (high - low) * (_BOTTOM - _TOP):.1f}"

    def place(step: int, loss: float) -> str:
        return f"{_LEFT + step / steps * (_RIGHT - _LEFT):.1f},{height(loss)}"

    return LossChart(
        curves=[
            Curve(
                job,
                " ".join(place(*p) for p in means),
                means[-1][0],
                width,
                means[0][1],
                means[-1][1],
            )
            for job, (width, means) in series.items()
        ],
        ticks=[(height(loss), f"{loss:g}") for loss in (low, (low + high) / 2, high)],
        steps=steps,
    )


def _means(job: Job) -> tuple[int, list[tuple[int, float]]] | None:
    """How many steps are averaged, and each stretch's last step and mean loss."""
    if not (reached := job.losses.aggregate(last=Max("step"))["last"]):
        return None
    width = math.ceil(reached / _MOST_POINTS)
    bins = job.losses.values(bin=(F("step") - 1) / width).order_by("bin")
    rows = bins.annotate(at=Max("step"), mean=Avg("loss"))
    return width, [(row["at"], row["mean"]) for row in rows]
