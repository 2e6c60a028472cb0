"""Intervals for the figures that no person judged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tacomet.analysis.figures import CORRELATIONS, Statistic
from tacomet.analysis.measuring import Measured, Outcome
from tacomet.analysis.standings import Standings
from tacomet.report.evidence import Guess
from tacomet.stats.bootstrap import Grouping
from tacomet.stats.confidence import figure_of
from tacomet.stats.correlation import resampled, why_undefined
from tacomet.stats.figure import Figure, Measure, undefined

GEN_REF = Statistic("gen_ref", "GEN-REF", "mean")
INNER = Statistic("inner", "INNER", "mean", lower_is_better=True)
SHARES = (
    Statistic("identical_pairs", "Identical", "share", tested=False),
    Statistic("blank", "Blank", "share", tested=False),
    Statistic("cut_off", "Cut off", "share", tested=False),
    Statistic("copied_head", "Copied head", "share", tested=False),
)


def standings_of(statistic: Statistic, by_system: Mapping[str, Measure]) -> Standings:
    """One grouping serves all of the systems, which pairs them by head."""
    grouping = Grouping.of(group for each in by_system.values() for group in each.groups)
    outcomes: dict[str, Outcome] = {}
    end = 0
    for system, measure in by_system.items():
        start, end, values = end, end + len(measure.values), np.array(measure.values, float)
        outcomes[system] = measure.reason or "not measured"
        if len(values):
            mean = grouping[start:end].mean(values)
            outcomes[system] = Measured(mean, len(values), float(values.std()))
    return Standings(statistic, outcomes)


def figure_in(standings: Standings, system: str) -> Figure:
    figure, outcome = standings.figure(system), standings.now[system]
    has_sd = isinstance(outcome, Measured) and standings.statistic.shape == "mean"
    return replace(figure, sd=outcome.sd) if has_sd else figure  # type: ignore[union-attr]


def share_of(share: float, rows: int) -> Figure:
    """Of rows that are independent of each other."""
    hits = (np.arange(rows) < round(share * rows)).astype(float)
    return figure_of(Grouping.of(map(str, range(rows))).mean(hits), "share", rows)


def guessed_correlations(guesses: Sequence[Guess]) -> dict[str, Figure]:
    given = np.array([guess.given_seconds for guess in guesses])
    guessed = np.array([guess.guessed_seconds for guess in guesses])
    if reason := why_undefined({"given interval": given, "estimate": guessed}):
        return dict.fromkeys(CORRELATIONS, undefined(reason, len(guesses)))
    grouping, figures = Grouping.of(guess.group for guess in guesses), {}
    for key, (title, axis) in CORRELATIONS.items():
        estimate = resampled(axis, given, guessed, np.ones(len(given)), grouping)
        statistic = Statistic(key, title, "correlation", rough=key == "pearson")
        figures[key] = statistic.figure(Measured(estimate, len(given)))
    return figures
