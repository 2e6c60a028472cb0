"""Which figures each kind of question gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from tacomet.analysis.coded import Coded
from tacomet.analysis.labelling import Labels
from tacomet.analysis.measuring import Measured, Outcome, correlation_of, mean_of
from tacomet.analysis.preference import win_share
from tacomet.analysis.samples import Sample
from tacomet.judgements import Scale
from tacomet.stats.annotator_variance import Crowd
from tacomet.stats.arrays import Floats, Ints
from tacomet.stats.confidence import Shape, figure_of
from tacomet.stats.correlation import on_logs, on_ranks, on_raw
from tacomet.stats.figure import Bounds, Figure, undefined

CORRELATIONS = {
    "pearson": ("Pearson", on_raw),
    "spearman": ("Spearman", on_ranks),
    "log_pearson": ("log-Pearson", on_logs),
}
VALIDITY = Scale("validity", "yes-no", ("valid", "invalid"))

Measure = Callable[[Coded, Sample, Labels, str], Outcome]  # the last is the system


@dataclass(frozen=True)
class Statistic:
    key: str
    title: str
    shape: Shape
    meaning: str = ""
    measure: Measure | None = None  # None where it is not worked out one system at a time
    tested: bool = True
    lower_is_better: bool = False
    skips_blanks: bool = False  # blank and withdrawn rows stay out of it
    span: tuple[float, float] | None = None  # what it can be, a blank having the first
    rough: bool = False  # its interval is known to cover too seldom
    unit: Literal["", "seconds", "times"] = ""  # with one, it is worked out on logarithms

    def figure(self, outcome: Outcome, crowd: Crowd | None = None) -> Figure:
        if not isinstance(outcome, Measured):
            return undefined(outcome)
        figure = figure_of(outcome.estimate, self.shape, outcome.n, crowd, rough=self.rough)
        if span := self.span:
            figure = through(lambda value: min(max(value, span[0]), span[1]), figure)
        return through(math.exp, figure) if self.unit else figure


def through(rising: Callable[[float], float], figure: Figure) -> Figure:
    """The same figure on another scale."""
    over_groups, with_annotators = (
        ends and Bounds(*map(rising, ends)) for ends in (figure.interval, figure.with_annotators)
    )
    value = None if figure.value is None else rising(figure.value)
    return replace(figure, value=value, interval=over_groups, with_annotators=with_annotators)


def statistics_of(coded: Coded) -> list[Statistic]:
    name, kind = coded.scale.name, coded.scale.kind
    if coded.scale == VALIDITY:
        meaning = "valid is the share of generations that a majority found valid."
        return [Statistic("valid", "valid", "share", meaning, partial(_share, 0), span=(0, 1))]
    if kind == "yes-no":
        meaning = f"{name} is the share of rows to which a majority said “{coded.classes[0]}”."
        return [Statistic(name, name, "share", meaning, partial(_share, 0), span=(0, 1))]
    if kind == "choice":
        meaning = f"Each figure of {name} is the share of rows with that most common answer."
        return [
            Statistic(
                f"{name}: {level}",
                f"{name} ({level})",
                "share",
                meaning,
                partial(_share, at),
                span=(0, 1),
            )
            for at, level in enumerate(coded.classes)
        ]
    if kind == "likert":
        meaning = f"{name} is the mean rating from 1 to {len(coded.scale.levels)}."
        return [
            Statistic(
                name, name, "mean", meaning, partial(_mean, 1.0), span=(1, len(coded.scale.levels))
            )
        ]
    if kind == "number":
        meaning = f"{name} is the mean over rows of the mean answer."
        return [Statistic(name, name, "mean", meaning, partial(_mean, math.nan), skips_blanks=True)]
    if kind == "preference":
        wins, strength = f"{name}: wins", f"{name}: strength"
        meaning = (
            "Wins are the share of a system's pairs in which a majority preferred it, a tie being "
            "half. Strength is Bradley-Terry's: a difference is the log odds of being preferred."
        )
        return [
            Statistic(wins, f"{name} (wins)", "share", meaning, win_share, tested=False),
            Statistic(strength, f"{name} (strength)", "plain", meaning),
        ]
    if np.isnan(coded.given).all() and name != "interval":
        meaning = f"{name} is the geometric mean over rows of the mean answer."
        return [
            Statistic(name, name, "mean", meaning, _log_mean, skips_blanks=True, unit="seconds")
        ]
    prefix = "" if name == "interval" else f"{name}: "
    meaning = "Correlations compare the interval that a system was given with the mean answer."
    return [
        Statistic(
            *(prefix + key, prefix + title, "correlation", meaning, partial(_correlation, key)),
            skips_blanks=True,
            rough=key == "pearson",
        )
        for key, (title, _) in CORRELATIONS.items()
    ]


def stretch(coded: Coded) -> Statistic:
    """Within a band of intervals a correlation says little, and this is shown in its place."""

    def measure(coded: Coded, sample: Sample, labels: Labels, system: str) -> Outcome:
        def log_ratio(seconds: Floats, rows: Ints) -> Floats:
            return np.asarray(np.log(seconds / coded.given[rows]))

        return mean_of(coded, sample, labels, per_row=log_ratio)

    meaning = "This is the geometric mean of perceived over given interval."
    return Statistic("stretch", "perceived / given", "mean", meaning, measure, unit="times")


def _share(level: int, coded: Coded, sample: Sample, labels: Labels, system: str) -> Outcome:
    return mean_of(coded, sample, labels.score(np.eye(len(coded.classes))[level]), unasked=0.0)


def _mean(unasked: float, coded: Coded, sample: Sample, labels: Labels, system: str) -> Outcome:
    return mean_of(coded, sample, labels, unasked=unasked)


def _log_mean(coded: Coded, sample: Sample, labels: Labels, system: str) -> Outcome:
    return mean_of(coded, sample, labels, per_row=lambda y, _: np.log(y))


def _correlation(key: str, coded: Coded, sample: Sample, labels: Labels, system: str) -> Outcome:
    return correlation_of(coded, sample, labels, axis=CORRELATIONS[key][1], against=coded.given)
