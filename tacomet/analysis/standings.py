"""One figure for every system, and the differences between them, each under a single crowd."""

from dataclasses import dataclass, field, replace

import numpy as np

from tacomet.analysis.coded import Coded
from tacomet.analysis.figures import Statistic
from tacomet.analysis.labelling import Labels
from tacomet.analysis.measuring import Measured, Outcome
from tacomet.analysis.preference import strengths
from tacomet.analysis.samples import Sample, under_the_earlier_crowd, under_this_crowd
from tacomet.stats.annotator_variance import Crowd
from tacomet.stats.arrays import Flags
from tacomet.stats.bootstrap import Estimate
from tacomet.stats.figure import Figure


@dataclass(frozen=True)
class Standings:
    statistic: Statistic
    now: dict[str, Outcome]  # under this study's crowd
    earlier: dict[str, Measured] = field(default_factory=dict)  # under that of a reused study
    crowd: Crowd | None = None

    @property
    def drift(self) -> Estimate | None:
        """How much higher this crowd puts the old systems than theirs did, on average."""
        moves = [
            now.estimate.minus(earlier.estimate)
            for system, earlier in self.earlier.items()
            if isinstance(now := self.now[system], Measured)
        ]
        if not moves:
            return None
        total = moves[0].minus(moves[0])
        for move in moves:
            total = total.plus(move, 1 / len(moves))
        return total

    def figure(self, system: str) -> Figure:
        """An old system keeps its figure, and a new one's is moved back by the drift."""
        outcome = self.earlier.get(system) or self.now[system]
        if system not in self.earlier and isinstance(outcome, Measured) and self.earlier:
            drift = self.drift
            outcome = (
                outcome._replace(estimate=outcome.estimate.minus(drift))
                if drift
                else next(str(self.now[old]) for old in self.earlier)
            )
        return self.statistic.figure(outcome, self.crowd)

    def sides(self, first: str, second: str) -> tuple[Measured, Measured] | None:
        """Both under the earlier crowd if it judged both, or else under this one."""
        among = self.earlier if first in self.earlier and second in self.earlier else self.now
        one, other = among[first], among[second]
        return (one, other) if isinstance(one, Measured) and isinstance(other, Measured) else None

    def with_pulls_of(self, other: Standings) -> Standings:
        """For labels that have no cheap jackknife. Annotators are taken to matter as much there."""

        def lent[T: Outcome](outcome: T, lender: Outcome | None) -> T:
            if isinstance(outcome, Measured) and isinstance(lender, Measured):
                estimate = replace(outcome.estimate, pulls=lender.estimate.pulls)
                return outcome._replace(estimate=estimate)
            return outcome

        now = {system: lent(each, other.now[system]) for system, each in self.now.items()}
        earlier = {s: lent(each, other.earlier.get(s)) for s, each in self.earlier.items()}
        return replace(self, now=now, earlier=earlier)


def standings_of(
    coded: Coded, statistic: Statistic, labels: Labels, among: Flags | None = None
) -> Standings:
    """Over all rows, or those that are `among`."""
    among = np.ones(len(coded.rows), bool) if among is None else among
    by_system = {system: rows[among[rows]] for system, rows in coded.rows_by_system.items()}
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
    # A kinder crowd favours neither side of a pair, and a new rival changes what a win is worth.
    old = () if coded.scale.kind == "preference" else coded.study.earlier_systems
    earlier = {
        system: outcome
        for system, rows in by_system.items()
        if system in old
        and isinstance(outcome := measured(system, under_the_earlier_crowd(coded, rows)), Measured)
    }
    return Standings(statistic, now, earlier, coded.crowd)
