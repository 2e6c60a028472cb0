"""One figure for every system, and the differences between them, each under a single crowd."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from tacomet.analysis.coded import Coded
from tacomet.analysis.figures import Statistic
from tacomet.analysis.labelling import Labels
from tacomet.analysis.measuring import Measured, Outcome
from tacomet.analysis.preference import strengths
from tacomet.analysis.samples import NO_OVERLAP, Sample, under_the_earlier_crowd, under_this_crowd
from tacomet.stats.annotator_variance import Crowd
from tacomet.stats.arrays import Flags, Ints
from tacomet.stats.figure import Figure


@dataclass(frozen=True)
class Standings:
    statistic: Statistic
    now: dict[str, Outcome]  # under this study's crowd
    earlier: dict[str, Measured] = field(default_factory=dict)  # under that of a reused study
    crowd: Crowd | None = None
    # How much higher this crowd puts the old systems than theirs did, on average.
    drift: Outcome | None = None
    # Where blanks stay out of a figure, a pair is tested on the prompts that both have answered.
    narrowed: dict[tuple[str, str], Standings] = field(default_factory=dict)

    def figure(self, system: str) -> Figure:
        """An old system keeps its figure, and a new one's is moved back by the drift."""
        outcome = self.earlier.get(system) or self.now[system]
        if self.drift and system not in self.earlier and isinstance(outcome, Measured):
            outcome = self._moved_back(outcome, self.drift)
        return self.statistic.figure(outcome, self.crowd)

    def _moved_back(self, outcome: Measured, drift: Outcome) -> Outcome:
        """No crowd is kinder to a blank, or can lift a figure past what the other rows allow."""
        if not isinstance(drift, Measured):
            return drift
        moved = outcome.estimate.plus(drift.estimate, -outcome.judged)
        if span := self.statistic.span:
            within = np.clip(moved.value, span[0], span[0] + (span[1] - span[0]) * outcome.judged)
            moved = replace(moved, values=moved.values + (within - moved.value))
        return outcome._replace(estimate=moved)

    def sides(self, first: str, second: str) -> tuple[Measured, Measured] | None:
        """Both under the earlier crowd if it judged both, or else under this one."""
        own = self.narrowed.get((first, second), self)
        among = own.earlier if first in own.earlier and second in own.earlier else own.now
        one, other = among[first], among[second]
        return (one, other) if isinstance(one, Measured) and isinstance(other, Measured) else None

    def with_pulls_of(self, other: Standings) -> Standings:
        """For labels that have no cheap jackknife. Annotators are taken to matter as much there."""

        def lent[T](outcome: T, lender: Outcome | None) -> T:
            if isinstance(outcome, Measured) and isinstance(lender, Measured):
                estimate = replace(outcome.estimate, pulls=lender.estimate.pulls)
                return outcome._replace(estimate=estimate)
            return outcome

        return replace(
            self,
            now={system: lent(each, other.now[system]) for system, each in self.now.items()},
            earlier={s: lent(each, other.earlier.get(s)) for s, each in self.earlier.items()},
            drift=lent(self.drift, other.drift),
            narrowed={
                k: each.with_pulls_of(other.narrowed[k]) for k, each in self.narrowed.items()
            },
        )


def standings_of(coded: Coded, statistic: Statistic, labels: Labels) -> Standings:
    narrowed = {}
    for pair in combinations(coded.rows_by_system if statistic.skips_blanks else (), 2):
        if (among := coded.answered_by_both(*pair)) is not None:
            rows = {system: coded.rows_by_system[system] for system in pair}
            narrowed[pair] = _measured(coded, statistic, labels, rows, among)
    everything = np.ones(len(coded.rows), bool)
    return replace(standings_among(coded, statistic, labels, everything), narrowed=narrowed)


def standings_among(coded: Coded, statistic: Statistic, labels: Labels, among: Flags) -> Standings:
    every = _measured(coded, statistic, labels, coded.rows_by_system | coded.old_rows, among)
    return replace(
        every,
        now={system: every.now[system] for system in coded.rows_by_system},
        drift=_drift((every.now[system], then) for system, then in every.earlier.items()),
    )


def _measured(
    coded: Coded, statistic: Statistic, labels: Labels, systems: Mapping[str, Ints], among: Flags
) -> Standings:
    by_system = {system: rows[among[rows]] for system, rows in systems.items()}
    if (measure := statistic.measure) is None:
        matches = under_this_crowd(coded, np.flatnonzero(among))
        if isinstance(matches, str):
            return Standings(statistic, dict.fromkeys(by_system, matches))
        return Standings(statistic, strengths(coded, matches, labels), crowd=coded.crowd)

    def measured(system: str, sample: Sample | str) -> Outcome:
        if isinstance(sample, str):
            return sample
        return measure(coded, sample, labels, system) if len(sample.rows) else "no such rows"

    now = {s: measured(s, under_this_crowd(coded, rows)) for s, rows in by_system.items()}
    earlier = {
        system: outcome
        for system, rows in by_system.items()
        if system in coded.old_rows
        and isinstance(outcome := measured(system, under_the_earlier_crowd(coded, rows)), Measured)
    }
    return Standings(statistic, now, earlier, coded.crowd)


def _drift(old_systems: Iterable[tuple[Outcome, Measured]]) -> Outcome | None:
    """For a system with no blanks. None if there is no old system."""
    if not (pairs := [(now, then) for now, then in old_systems if then.judged]):
        return None
    known = [(now, then) for now, then in pairs if isinstance(now, Measured)]
    if not known:
        return next((now for now, _ in pairs if isinstance(now, str)), NO_OVERLAP)
    first = known[0][0].estimate
    total = replace(first.minus(first), least_variance=0.0)
    judged = sum(then.judged for _, then in known)
    for now, then in known:
        total = total.plus(now.estimate.minus(then.estimate), 1 / judged)
    return Measured(total, sum(then.n for _, then in known))
