"""What a pilot shows of the population, and how surely.

The model behind a forecast only carries a pilot to other numbers of answers and rows. The variance
itself is the one that the pilot's heads showed, whatever their distribution. Its degrees of freedom
are Satterthwaite's, so a pilot in which a few heads hold most of the variance counts for less.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tacomet.analysis.coded import Coded
from tacomet.analysis.figures import statistics_of
from tacomet.errors import InputError, quoted
from tacomet.judgements import Judgements, Scale
from tacomet.planning.forecast import forecast, largest_difference
from tacomet.planning.pilot_answers import PilotAnswers
from tacomet.planning.pilot_rows import PilotRows
from tacomet.planning.population import (
    MOST_ANSWERS,
    FigureName,
    Population,
    usual_population,
)

_FIGURES: dict[str, tuple[FigureName, ...]] = {
    "yes-no": ("valid",),
    "interval": ("spearman", "log-pearson"),
    "likert": ("mean",),
    "number": ("mean",),
    "preference": ("preference",),
}


@dataclass(frozen=True)
class Pilot:
    name: str
    population: Population
    measured: frozenset[str]  # the population's fields that are not assumed
    heads: int  # that its variance rests on
    answers: int
    is_paired: bool  # it compared systems on whole heads
    other_figures: int  # that a report tests for its other questions


def read_pilot(
    study: Judgements,
    *,
    figure: FigureName | None = None,
    question: str | None = None,
    between: list[str] | None = None,
) -> Pilot:
    scale = _scale(study, figure, question)
    rows = PilotRows(Coded(study, scale), figure or _FIGURES[scale.kind][0], between or [])
    answers = PilotAnswers(rows)
    if answers.variance <= 1e-20 * float(np.abs(answers.values).max()) ** 2:
        raise InputError(f"Every answer in {study.name} is the same, so it shows no spread.")
    usual = usual_population(rows.figure)
    found = answers.measures() | rows.layout()
    if rows.pairs:
        if "agreement" in found:
            found |= answers.likeness(found["agreement"])
        if (taste := answers.taste(usual.taste)) is not None:
            found["taste"] = taste
    population = replace(usual, **found)
    if len(rows.systems) > 1:
        in_model = replace(population, systems=len(rows.systems)).items_per_head
        population = replace(population, item_scale=rows.items_per_head / in_model)
    population, heads = _anchored(population, rows, answers)
    measured = {*found, *(["baseline"] if population.centred else [])}
    others = (Coded(study, each) for each in study.scales if each != scale and each.kind != "text")
    return Pilot(
        *(study.name, population, frozenset(measured), heads, len(answers.values)),
        is_paired=bool(rows.pairs),
        other_figures=sum(each.tested for coded in others for each in statistics_of(coded)),
    )


def _scale(study: Judgements, figure: FigureName | None, question: str | None) -> Scale:
    def described(scales: Sequence[Scale]) -> str:
        return ", ".join(f"{quoted(scale.name)} ({scale.kind})" for scale in scales)

    named = [scale for scale in study.scales if question in (None, scale.name)]
    if not named:
        raise InputError(f"question: {study.name} asks only {described(study.scales)}")
    usable = [scale for scale in named if scale.kind in _FIGURES]
    if not usable:
        raise InputError(
            f"No plan can be made for {described(named)}, only for {', '.join(_FIGURES)}."
        )
    fitting = [scale for scale in usable if figure in (None, *_FIGURES[scale.kind])]
    if not fitting:
        raise InputError(f"figure: {figure} is no figure of {described(usable)}")
    if len(fitting) > 1:
        raise InputError(f"question: choose one of {described(fitting)}")
    return fitting[0]


def _anchored(
    population: Population, rows: PilotRows, answers: PilotAnswers
) -> tuple[Population, int]:
    """With the pilot's own level and variance. Also the number of heads behind those."""
    coded, is_match = rows.coded, rows.figure == "preference"
    sizes = coded.sizes[coded.row_panels[rows.answered]]
    most = sizes.max() if coded.study.adaptive else np.median(sizes)
    given = min(int(most), MOST_ANSWERS)
    population = replace(population, stated_for=given | bool(coded.classes))
    as_piloted = replace(population, stated_for=given)

    levels, gaps, deviations = [], [], []
    for pair in rows.pairs:
        one, other = (rows.tally(each, rows.heads[each]) for each in pair)
        if one and other:
            levels += [one.level, other.level]
            gaps.append(one.level - (0.5 if is_match else other.level))
            deviations.append(one.by_unit - (0 if is_match else other.by_unit))
    heads = max(map(len, deviations), default=0)
    if not deviations:  # each item stands alone, against a like system that is nothing to it
        alone = rows.answered[np.unique(coded.row_items[rows.answered], return_index=True)[1]]
        heads = len(np.unique(rows.heads[alone]))
        if (one := rows.tally(alone, alone)) is None:
            return replace(population, freedom=heads - 1), heads
        levels, gaps = [one.level], [one.level - 0.5 if is_match else 0.0]
        deviations = [one.by_unit * math.sqrt(1 if is_match else 2)]
        as_piloted = replace(as_piloted, rows=1, shared=0, system_correlation=0)

    if not is_match:
        middle: dict[str, Any] = {"baseline": float(np.mean(levels)), "centred": True}
        population, as_piloted = replace(population, **middle), replace(as_piloted, **middle)
    seen = float(np.mean([each.var(ddof=1) for each in deviations]))
    if seen <= 1e-12 * answers.variance or (largest := largest_difference(as_piloted)) <= 0:
        raise InputError(
            f"The labels of {coded.study.name} vary too little to plan from. Judge more "
            "heads, or plan from assumptions."
        )
    gap = min(float(np.linalg.norm(gaps)) / math.sqrt(len(gaps)), largest)
    implied = forecast(as_piloted, gap, given).variances(1, answers.annotator_count).over_heads
    squares = np.mean([each**2 for each in deviations if len(each) >= heads], axis=0)
    freedom = 2 * len(squares) * squares.mean() ** 2 / max(squares.var(ddof=1), 1e-300)
    freedom = min(max(float(freedom), 2), len(squares) - 1)
    return replace(population, variance_scale=seen / implied, freedom=freedom), heads
