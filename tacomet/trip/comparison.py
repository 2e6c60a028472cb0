"""Systems' scores on the same pairs, with intervals and paired tests.

Pairs of one base story are not independent, so the bootstrap draws base stories. A system's result
on a pair is its mean over seeds, so intervals and tests allow for other stories, not other seeds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tacomet.analysis.comparisons import Comparison, compare, tests_of
from tacomet.analysis.figures import Statistic
from tacomet.analysis.measuring import Measured
from tacomet.analysis.standings import Standings
from tacomet.stats.arrays import Floats
from tacomet.stats.bootstrap import Grouping
from tacomet.stats.figure import Figure
from tacomet.trip.published import Published
from tacomet.trip.scoring import TIERS


@dataclass(frozen=True)
class System:
    name: str
    passed: Sequence[Sequence[int]]  # [seed][pair]: how many tiers it passed
    method: str = ""
    trained_on: str = ""
    seconds: float | None = None  # to train one model
    seen: int = 0  # pairs whose base story it was trained on
    published: Published | None = None

    def hits(self, tier: str) -> Floats:
        """(seeds, pairs)"""
        return (np.array(self.passed) > TIERS.index(tier)).astype(float)

    def by_seed(self, tier: str) -> list[float]:
        return list(map(float, self.hits(tier).mean(axis=1)))

    def spread(self, tier: str) -> float | None:
        """The standard deviation between seeds."""
        return float(np.std(self.by_seed(tier), ddof=1)) if len(self.passed) > 1 else None


@dataclass(frozen=True)
class Compared:
    systems: Sequence[System]
    story_ids: Sequence[str]  # of each pair
    standings: dict[str, Standings]  # by tier
    comparisons: list[Comparison]

    def figure(self, system: System, tier: str) -> Figure:
        return self.standings[tier].figure(system.name)

    def scores_as_json(self, system: System) -> dict[str, Any]:
        return {
            **{tier: float(system.hits(tier).mean()) for tier in TIERS},
            "intervals": {tier: self.figure(system, tier).interval for tier in TIERS},
        }

    def as_json(self) -> dict[str, Any]:
        systems = [
            {
                "name": system.name,
                **self.scores_as_json(system),
                "seeds": len(system.passed),
                "by_seed": {tier: system.by_seed(tier) for tier in TIERS},
                "sd_between_seeds": {tier: system.spread(tier) for tier in TIERS},
                "method": system.method,
                "trained_on": system.trained_on,
                "seconds": system.seconds,
                "seen_in_training": system.seen,
            }
            for system in self.systems
        ]
        comparisons = [
            {
                "figure": each.test.statistic.key,
                "first": each.test.first,
                "second": each.test.second,
                "difference": each.test.difference,
                "interval": each.test.interval,
                "p": each.test.p,
                "p_holm": each.p_holm,
                "higher": each.higher,
            }
            for each in self.comparisons
        ]
        sizes = {"pairs": len(self.story_ids), "base_stories": len(set(self.story_ids))}
        return sizes | {"systems": systems, "comparisons": comparisons}


def compare_systems(systems: Sequence[System], story_ids: Sequence[str]) -> Compared:
    """Every two systems are tested on each tier, and all of those tests are corrected together."""
    grouping = Grouping.of(story_ids)
    standings = {
        tier: Standings(
            Statistic(tier, tier.capitalize(), "share"),
            {
                system.name: Measured(grouping.mean(system.hits(tier).mean(axis=0)), len(story_ids))
                for system in systems
            },
        )
        for tier in TIERS
    }
    tests = [test for each in standings.values() for test in tests_of(each)]
    return Compared(systems, story_ids, standings, compare(tests, {}))
