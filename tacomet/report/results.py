"""A report's figures and conclusions. Each part is worked out when it is first asked for."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tacomet.analysis.coded import Coverage
from tacomet.analysis.comparisons import Comparison, Test, compare, tests_of
from tacomet.analysis.figures import CORRELATIONS, Statistic
from tacomet.analysis.question import Analysis
from tacomet.analysis.standings import Standings
from tacomet.report import automatic
from tacomet.report.evidence import Evidence, System
from tacomet.stats.figure import Figure, Measure, undefined

# The published table has these columns, whether or not anyone has been asked yet.
_PRESETS = {
    **{
        Statistic(key, title, "correlation"): "interval" for key, (title, _) in CORRELATIONS.items()
    },
    Statistic("valid", "valid", "share"): "validity",
}


@dataclass(frozen=True)
class SystemResult:
    system: System
    figures: dict[str, Figure]
    analyses: list[Analysis]  # of the questions that were asked about it

    @property
    def name(self) -> str:
        return self.system.name

    @property
    def coverage(self) -> dict[str, Coverage]:
        return {each.scale.name: each.coverage[self.name] for each in self.analyses}

    @property
    def provisional(self) -> bool:
        return any(coverage.provisional for coverage in self.coverage.values())

    @cached_property
    def points(self) -> list[tuple[float, float]]:
        """Given and perceived seconds, for the first question that has them."""
        return next(filter(None, (each.points(self.name) for each in self.analyses)), [])

    @cached_property
    def estimate(self) -> dict[str, Figure] | None:
        """A model's, which never mixes with `figures`."""
        guesses = self.system.guesses
        return None if guesses is None else automatic.guessed_correlations(guesses)


class Results:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.simulated = evidence, evidence.simulated
        self.is_of_quadruples = evidence.language is not None
        self.groups_word = "heads" if self.is_of_quadruples else "groups"
        self.analyses = [
            Analysis(study, scale)
            for study in evidence.studies
            for scale in study.scales
            if scale.kind != "text" and study.rows and study.items
        ]

    @cached_property
    def columns(self) -> list[Statistic]:
        """Those of the main table."""
        first = [automatic.GEN_REF, automatic.INNER, *_PRESETS] if self.is_of_quadruples else []
        asked = [statistic for each in self.analyses for statistic in each.statistics]
        return list({statistic.key: statistic for statistic in first + asked}.values())

    @cached_property
    def _automatic(self) -> list[Standings]:
        statistics = (automatic.GEN_REF, automatic.INNER, *automatic.SHARES)
        return [
            automatic.standings_of(
                each, {s.name: s.measures.get(each.key, Measure()) for s in self.evidence.systems}
            )
            for each in (statistics if self.is_of_quadruples else ())
        ]

    @cached_property
    def systems(self) -> list[SystemResult]:
        systems = {system.name: system for system in self.evidence.systems}
        for analysis in self.analyses:
            for name, rows in analysis.coded.rows_by_system.items():
                systems.setdefault(name, System(name, len(rows)))
        return list(map(self._result, systems.values()))

    def _result(self, system: System) -> SystemResult:
        tasks = {statistic.key: task for statistic, task in _PRESETS.items()}
        figures = {}
        for key in (column.key for column in self.columns):
            usual = f"no {tasks[key]} study yet" if key in tasks else "not asked of this system"
            figures[key] = undefined(system.measures.get(key, Measure()).reason or usual)
        for standings in self._automatic:
            figures[standings.statistic.key] = automatic.figure_in(standings, system.name)
        analyses = [each for each in self.analyses if system.name in each.coded.rows_by_system]
        for standings in (standings for each in analyses for standings in each.standings):
            figures[standings.statistic.key] = standings.figure(system.name)
        return SystemResult(system, figures, analyses)

    @cached_property
    def copy_head(self) -> Figure:
        baseline = {"": self.evidence.copy_head or Measure(reason="not scored yet")}
        return automatic.figure_in(automatic.standings_of(automatic.GEN_REF, baseline), "")

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Every pair of systems on every figure, as one family of tests."""
        asked = [standings for each in self.analyses for standings in each.standings]
        others: dict[str, list[Test]] = defaultdict(list)
        for analysis in self.analyses if len(self.systems) > 1 else ():
            for choice, changed in analysis.other_standings.items():
                others[choice] += (test for standings in changed for test in tests_of(standings))
        return compare(
            [test for each in self._automatic + asked for test in tests_of(each)], others
        )

    @property
    def provisional(self) -> bool:
        return any(c.provisional for each in self.analyses for c in each.coverage.values())

    def as_json(self) -> dict[str, Any]:
        from tacomet.report.facts import facts_of  # deferred: it imports this module

        return facts_of(self)
